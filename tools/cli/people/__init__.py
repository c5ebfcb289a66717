"""The commands for people, groups and access."""
