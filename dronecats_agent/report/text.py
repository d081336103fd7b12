"""Small helpers for the text that is shown to users."""


def printable(text: str) -> str:
    """Replace unprintable characters with "?", so that the text cannot control a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def counted(count: int, noun: str) -> str:
    """Return "1 step" or "2 steps"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
