"""Protocols say which clips a model trains on, validates on and is scored on.

Each public module here defines one subclass of `Protocol`, and gives it its name. Nothing else in
escbench knows a protocol by name, so a new one is one new file.
"""

import importlib
import pkgutil
from functools import cache

from escbench.errors import UserError
from escbench.protocols._base import Protocol, Split

__all__ = ["DEFAULT", "Protocol", "Split", "every", "get", "names"]

DEFAULT = "official"


@cache
def names() -> list[str]:
    """The default first. Listing them imports none."""
    modules = (each.name for each in pkgutil.iter_modules(__path__) if each.name[0] != "_")
    return sorted((name.replace("_", "-") for name in modules), key=lambda name: name != DEFAULT)


@cache
def get(name: str) -> Protocol:
    if name not in names():
        raise UserError(f"There is no protocol {name!r}. Choose one of: {', '.join(names())}.")
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    (kind,) = (
        each
        for each in vars(module).values()
        if isinstance(each, type)
        and issubclass(each, Protocol)
        and each.__module__ == module.__name__
    )
    return kind(name)


def every() -> list[Protocol]:
    """Those that rank come first."""
    return sorted(map(get, names()), key=lambda protocol: not protocol.ranks)
