"""Which release this is, and where its data are: in the wheel, or beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

EPISODES = _ROOT / "episodes"
MAPS = _ROOT / "maps"
PROMPTS = _ROOT / "prompts"


def release() -> str:
    """Return the version number of the installed package."""
    from importlib.metadata import version  # slow to import

    return version("dronecats-agent")
