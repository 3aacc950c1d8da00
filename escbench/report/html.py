"""Pages that need nothing else: each holds its own styles and scripts."""

import re
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from escbench.report import wording


def is_web_address(url: str) -> bool:
    """Only such text may become a link."""
    return url.startswith(("https://", "http://"))


def _with_code(text: str) -> Markup:
    """A docstring, whose backticks mark code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _breakable(name: str) -> Markup:
    """A long name then wraps at its options or after an underscore, and not within a word."""
    return Markup(re.sub(r"(?=\[)|(?<=[_=/])", "<wbr>", str(escape(name))))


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
    environment.globals.update(wording=wording, site=None, root="")
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["item_of"] = lambda index, items: items[index]
    environment.filters.update(with_code=_with_code, breakable=_breakable)
    environment.tests["web_address"] = is_web_address
    return environment


def render(template: str, **values: Any) -> str:
    """Fill in a file of `templates/`. A page extends `base.html`, and may use `wording`."""
    return _environment().get_template(template).render(values)
