"""One module for each format of the site. A released one is never edited."""
