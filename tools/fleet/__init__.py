"""The site and its doors: keys, pairing and galleries."""
