"""Where the shipped data folders are: inside the wheel, or beside the package in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

EPISODES = _ROOT / "episodes"
MAPS = _ROOT / "maps"
PROMPTS = _ROOT / "prompts"
