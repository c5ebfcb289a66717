"""The version of everything that shapes a template: locator, filters and features.

Templates and models carry it, and are never used under another. Raise it with any change that
alters a template or a comparison, and run `make models`.
"""

RECIPE = 2
