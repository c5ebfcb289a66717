"""Fitting the models: the ones that ship, and a site's own."""
