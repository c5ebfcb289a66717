"""The site's people as a front end shows them: in pages, as typed fields, and as pictures."""
