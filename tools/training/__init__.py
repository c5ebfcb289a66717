"""Fits a site's own model. `tools.research` uses the same steps for the default one."""
