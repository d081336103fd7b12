"""Materials that several props share."""

from ..mesh import Material

BLACK = Material((26, 26, 28))
CHROME = Material((200, 203, 208), gloss=0.6)
CONCRETE = Material((176, 173, 166), tile="plaster")
DARK_METAL = Material((58, 62, 66), gloss=0.25)
GLASS = Material((24, 36, 48), gloss=1.0)
STEEL = Material((138, 143, 148), gloss=0.3)
WHITE = Material((238, 238, 232))
WOOD = Material((150, 104, 62), tile="wood")


def paint(rgb: tuple[int, int, int], gloss: float = 0.0, tile: str | None = None) -> Material:
    """Return a material that takes a prop's colour, and has `rgb` if the prop names none."""
    return Material(rgb, gloss, tile, painted=True)
