"""The results of `palmgate evaluate`, as a table, a page, JSON and CSV."""
