"""Fills in the templates of the HTML pages. A page holds its own styles and scripts."""

import base64
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ..loopback import PACKAGE

_TEMPLATES = Path(__file__).parent / "pages"
_IMPORT = re.compile(r'^(import [^;]*? from ")(\.[^"]+)(";)$', re.MULTILINE)


def _script(name: str) -> Markup:
    """Return the tags that run a JavaScript module, with every module that it imports.

    A page that is opened as a file may not load modules from other files. So each module becomes a
    data URL in an import map, and imports name it by its path in the package.
    """
    urls: dict[str, str] = {}

    def add(file: Path) -> str:
        key = file.resolve().relative_to(PACKAGE).as_posix()
        if key not in urls:
            urls[key] = ""
            source = _IMPORT.sub(
                lambda found: found[1] + add(file.parent / found[2]) + found[3],
                file.read_text("utf-8"),
            )
            encoded = base64.b64encode(f"{source}\n//# sourceURL={key}".encode()).decode()
            urls[key] = f"data:text/javascript;base64,{encoded}"
        return key

    first = add(_TEMPLATES / name)
    return Markup(render("script.html", urls=urls, first=first))


_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([_TEMPLATES, PACKAGE / "web"]),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(name: str, **values: Any) -> str:
    """Return the template with this name, filled in with these values."""
    return _PAGES.get_template(name).render(values, script=_script)
