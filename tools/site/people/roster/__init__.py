"""Everyone as a spreadsheet: exporting it, and importing one."""
