"""Spreadsheets, as people save them and open them."""
