"""Reaching doors, bringing them up to date, and setting them up."""
