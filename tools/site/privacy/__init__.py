"""The audit trail, backups, and the record of copies and of erased people."""
