"""Rebuilds the shipped models and measures them. `make` runs it; the wheel leaves it out."""
