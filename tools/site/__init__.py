"""A site: its people, their palms, and what is derived from them."""
