"""Pages that need nothing else: each holds its own styles and scripts."""

from functools import cache
from typing import Any

import jinja2

from escbench.report import wording


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("escbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["wording"] = wording
    environment.filters["item_of"] = lambda index, items: items[index]
    environment.tests["web_address"] = lambda url: url.startswith(("https://", "http://"))
    return environment


def render(template: str, **values: Any) -> str:
    """Fill in a file of `templates/`. A page extends `base.html`, and may use `wording`."""
    return _environment().get_template(template).render(values)
