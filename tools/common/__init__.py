"""Errors, progress, names, images and spreadsheets. Nothing here knows of a site."""
