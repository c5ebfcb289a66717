"""People, their palms, visitors and imports."""
