"""The records of a site: its people, their palms, its doors, and what is derived from them."""
