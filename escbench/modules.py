"""Packages in which each public module defines one named class, such as a protocol or a metric."""

import importlib
import pkgutil
from typing import Any


def module_names(package: str) -> list[str]:
    """The package's public modules, with dashes for underscores. None of them is imported."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [each.name.replace("_", "-") for each in modules if not each.name.startswith("_")]


def class_in(package: str, name: str, base: type) -> Any:
    """The one subclass of `base` that the module of this name defines."""
    module = importlib.import_module(f"{package}.{name.replace('-', '_')}")
    (found,) = (
        each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, base) and each.__module__ == module.__name__
    )
    return found
