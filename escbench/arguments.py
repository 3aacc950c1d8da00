"""Arguments that take one value or several."""

from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

Item = TypeVar("Item")
OneOrMore: TypeAlias = Item | Iterable[Item]


def several(value: object, repeats: bool = False) -> list[Any]:
    """As a list, by default without repeats."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value if repeats else dict.fromkeys(value))
    return [value]
