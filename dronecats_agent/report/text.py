"""Makes text from files, models and servers safe to print."""


def printable(text: str) -> str:
    """Replace unprintable characters with "?", so that the text cannot control a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
