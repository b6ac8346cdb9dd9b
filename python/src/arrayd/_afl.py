"""Names and texts as AFL writes them."""

import re


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def is_name(query: str) -> bool:
    """Tells the bare name of an array from a query."""
    return re.fullmatch(r"\w+", query) is not None


def scan(name: str) -> str:
    return f"scan({quote_name(name)})"


def enclosed(query: str) -> str:
    """Returns a query in parentheses. The line break ends any comment on its last line."""
    return "(" + (scan(query) if is_name(query) else query.rstrip("; \t\r\n")) + "\n)"
