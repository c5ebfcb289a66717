"""Enrolled frames, the templates made from them, and searching them."""
