"""Protocols say which clips a model trains on, validates on and is scored on.

Each public module here defines one subclass of `Protocol`, and gives it its name. Nothing else in
escbench knows a protocol by name, so a new one is one new file.
"""

from functools import cache

from escbench.modules import class_in, module_names
from escbench.protocols._base import Protocol, Split

__all__ = ["DEFAULT", "Protocol", "Split", "every", "get", "names"]

DEFAULT = "official"


@cache
def names() -> list[str]:
    """The default first. Listing them imports none."""
    return module_names(__name__, first=DEFAULT)


@cache
def get(name: str) -> Protocol:
    protocol: Protocol = class_in(__name__, name, Protocol, names())(name)
    return protocol


def every() -> list[Protocol]:
    """Those that rank come first."""
    return sorted(map(get, names()), key=lambda protocol: not protocol.ranks)
