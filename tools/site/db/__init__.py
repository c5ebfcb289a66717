"""The site's SQLite database and its format."""
