"""The `palmgate-door` command."""
