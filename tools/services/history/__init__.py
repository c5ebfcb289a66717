"""The log and the field report, as a console shows them and hands them out."""
