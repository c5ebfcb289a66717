"""The running door."""
