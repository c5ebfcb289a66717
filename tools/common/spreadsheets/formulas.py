"""Keeping text from being run as a formula, in a way that can be undone."""

import re

# A spreadsheet that splits lines at semicolons or tabs starts a cell after each of them too.
_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=['" ]*[-=+@－＝＋＠])"""
_BARE, _GUARDED = re.compile(_START + _FORMULA), re.compile(f"{_START}'{_FORMULA}")


def guard(text: str) -> str:
    return _BARE.sub(r"\1'", text)


def unguard(text: str) -> str:
    return _GUARDED.sub(r"\1", text)
