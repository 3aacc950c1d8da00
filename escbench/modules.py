"""Packages in which each public module defines one named class, such as a protocol or a metric."""

import importlib
import pkgutil
from collections.abc import Sequence
from typing import Any

from escbench.errors import UserError


def module_names(package: str, first: str) -> list[str]:
    """The package's public modules, with dashes for underscores. None of them is imported."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    names = [each.name.replace("_", "-") for each in modules if not each.name.startswith("_")]
    return sorted(names, key=lambda name: name != first)


def class_in(package: str, name: str, base: type, known: Sequence[str]) -> Any:
    """The one subclass of `base` that the module of this name defines."""
    if name not in known:
        kind = base.__name__.lower()
        raise UserError(f"There is no {kind} {name!r}. Choose one of: {', '.join(known)}.")
    module = importlib.import_module(f"{package}.{name.replace('-', '_')}")
    (found,) = (
        each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, base) and each.__module__ == module.__name__
    )
    return found
