"""Keeping text from files, models and servers as text."""


def printable(text: str) -> str:
    """So that it cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
