"""A template as a page on disk. Whatever a user wrote is escaped."""

from pathlib import Path
from typing import Any

import jinja2

from textattack_ext.report import wording
from textattack_ext.report.examples import shortened
from textattack_ext.results.folder import replacing

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("textattack_ext.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_FILTERS = ("percent", "number", "count", "interval", "ratio", "points", "span", "p_value")
_TEMPLATES.filters |= {name: getattr(wording, name) for name in _FILTERS} | {"shortened": shortened}
_TEMPLATES.globals["wording"] = wording


def write_page(template: str, path: Path, **content: Any) -> None:
    page = _TEMPLATES.get_template(template).stream(**content)
    with replacing(path) as temporary:
        page.dump(str(temporary), encoding="utf-8", errors="replace")
