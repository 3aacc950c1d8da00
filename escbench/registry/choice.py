"""A component with its options settled."""

import difflib
import inspect
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import GenericAlias, UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

import pydantic

from escbench.digest import digest, file_digest
from escbench.errors import UserError
from escbench.registry.components import Component
from escbench.registry.names import items_of, spell, text_of
from escbench.registry.source import Provenance

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})")  # of values that `tune` searches

_ANYTHING = Annotated[int | float | bool | str | None, pydantic.Field(union_mode="left_to_right")]


@dataclass(frozen=True)
class Choice:
    component: Component
    options: Mapping[str, Any]
    code: Provenance

    @classmethod
    def of(cls, component: Component, given: Mapping[str, str], code: Provenance) -> Self:
        options = dict(component.defaults)
        for key, text in given.items():
            if key not in options:
                raise UserError(
                    f"The {component.kind} {component.name} has no option {key!r}."
                    f"{suggestion(key, options)} Its options: {', '.join(options) or 'none'}."
                )
            options[key] = _typed(component, key, text)
        # What a builder reads from a file that an option names decides its result too.
        if files := [Path(each) for each in options.values() if _names_a_file(each)]:
            code = code._replace(edits=digest([code.edits, *map(file_digest, files)]))
        return cls(component, options, code)

    @property
    def name(self) -> str:
        return self.component.name

    @property
    def label(self) -> str:
        """The shortest text that selects this choice."""
        defaults = self.component.defaults
        return spell(self.name, {k: v for k, v in self.options.items() if v != defaults[k]})

    @property
    def full_label(self) -> str:
        """A text that selects this choice even after a default has changed."""
        simple = (str, int, float, tuple, type(None))
        defaults = self.component.defaults
        kept = {k: v for k, v in self.options.items() if isinstance(v, simple) or v != defaults[k]}
        return spell(self.name, kept)

    @property
    def plain_options(self) -> dict[str, Any]:
        """The options as JSON values."""
        adapter = pydantic.TypeAdapter(dict[str, Any])
        return dict(adapter.dump_python(dict(self.options), mode="json", fallback=repr))

    def trait(self, name: str) -> Any:
        value = self.component.traits[name]
        if not inspect.isfunction(value):
            return value
        asked = inspect.signature(value).parameters
        return value(**{key: each for key, each in self.options.items() if key in asked})

    def build(self, **given: Any) -> Any:
        wanted = {name: given[name] for name in self.component.wants}
        return self.component.builder(**wanted, **self.options)


def _names_a_file(value: object) -> bool:
    """A plain word, such as `hann`, is not a path, even if a file happens to be called that."""
    is_path = isinstance(value, Path) or (isinstance(value, str) and re.search(r"[./\\]", value))
    return bool(is_path) and os.path.isfile(str(value))  # noqa: PTH113 (pathlib raises if too long)


def suggestion(name: str, known: Iterable[str]) -> str:
    spellings = {each.lower(): each for each in known}
    close = difflib.get_close_matches(name.lower(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]}?" if close else ""


def _typed(component: Component, key: str, text: str) -> Any:
    default = component.defaults[key]
    if text == text_of(default):
        return default
    hint = component.hints.get(key, Any)
    if hint in (Any, tuple, list):
        hint = _hint_like(default)
    config = pydantic.ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)
    reasons = []
    for reading in _readings(text, hint):
        try:
            value = pydantic.TypeAdapter(hint, config=config).validate_python(reading)
        except pydantic.ValidationError as error:
            reasons.append(error.errors()[0]["msg"])
        else:
            return default if value == default else value  # one setting has one id
    is_open = "|" in text or RANGE.fullmatch(text)
    reason = "Only `escbench tune` takes a range or choices" if is_open else reasons[-1]
    raise UserError(f"{spell(component.name, {key: text})} is not valid. {reason}.")


def _hint_like(default: object) -> Any:
    if isinstance(default, tuple | list):
        kinds = {type(each) for each in default}
        return GenericAlias(tuple, (kinds.pop() if len(kinds) == 1 else _ANYTHING, ...))
    return _ANYTHING if default is None else type(default)


def _readings(text: str, hint: Any) -> list[object]:
    """The values that an option's text may stand for, the likeliest first."""
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    readings: list[object] = [None] if text.lower() == "none" else []
    for kind in kinds:
        if get_origin(kind) is Literal:
            readings += [each for each in get_args(kind) if text_of(each) == text]
    if str in kinds and {int, float}.intersection(kinds):
        with suppress(ValueError):
            readings.append(json.loads(text))
    if any((get_origin(kind) or kind) in (tuple, list, Sequence) for kind in kinds):
        return [*readings, *[text] * (len(kinds) > 1), tuple(items_of(text))]
    return [*readings, text]
