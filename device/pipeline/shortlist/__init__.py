"""Rank palms by small, rough sketches, so that only a few need to be compared."""
