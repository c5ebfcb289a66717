"""Renders palms and prints under the ring, fits the relief check to them, and measures it."""
