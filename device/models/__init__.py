"""Shipped weights and their loader."""
