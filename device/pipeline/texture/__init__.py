"""Descriptions of a crop's texture."""
