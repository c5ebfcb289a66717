"""Synthetic hands, and the demonstration that enrols and identifies them."""
