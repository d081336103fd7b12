"""Fills in the templates of the HTML pages."""

from pathlib import Path
from typing import Any

import jinja2

_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "pages"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(name: str, **values: Any) -> str:
    """Return the template with this name, filled in with these values."""
    return _PAGES.get_template(name).render(values)
