"""Rebuilds the locator's weights: `make locator`."""
