"""Enrolling and recognising palms. Importing any of these loads the recogniser."""
