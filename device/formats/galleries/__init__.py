"""What the gallery's format is built from."""
