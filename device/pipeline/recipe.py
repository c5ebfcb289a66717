"""The version of everything that shapes a template: locator, filters and features.

Templates and models carry it, and are never used under another. Raise it with any change after
which stored ones would compare worse than new ones, and run `make models`.
"""

RECIPE = 3
