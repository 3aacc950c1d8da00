"""The syntax `name[option=value,other=value]`."""

import json
import re
from collections.abc import Mapping
from enum import Enum

from escbench.errors import UserError

NAME = re.compile(r"[A-Za-z0-9][\w.+-]*")
_CALL = re.compile(rf"\s*(?P<name>{NAME.pattern})\s*(?:\[(?P<options>.*)\])?\s*", re.DOTALL)
_BARE = r"""[^,\[\]"']"""
_OPTION = re.compile(
    rf"""\s*(?P<key>[\w-]+)\s*=\s*
    (?: (?P<double>"(?:[^"\\]|\\.)*")\s* | '(?P<single>[^']*)'\s* | (?P<bare>(?=\S){_BARE}+) )
    (?:,|\Z)""",
    re.VERBOSE,
)


def parse(text: str) -> tuple[str, dict[str, str]]:
    """Split `tiny[width=64]` into its name and its options, which are still text."""
    if not (call := _CALL.fullmatch(text)):
        raise _malformed(text)
    return call["name"], parse_options(call["options"] or "", text)


def parse_options(inside: str, text: str) -> dict[str, str]:
    """The options that stand between the brackets of `text`."""
    options: dict[str, str] = {}
    while inside.strip():
        if not (option := _OPTION.match(inside)):
            raise _malformed(text)
        key = option["key"].replace("-", "_")
        if key in options:
            raise UserError(f"{text!r} sets {key} twice. Keep one of the values.")
        try:
            options[key] = _value(option)
        except json.JSONDecodeError:
            raise _malformed(text) from None
        inside = inside[option.end() :]
    return options


def _malformed(text: str) -> UserError:
    return UserError(
        f"Cannot read {text!r}. Write name or name[option=value,other=value], "
        "with quotes around a value that holds a comma or a bracket. For several, repeat the flag."
    )


def _value(option: re.Match[str]) -> str:
    if option["double"]:
        return str(json.loads(option["double"]))
    return option["bare"].strip() if option["bare"] else option["single"]


def spell(name: str, options: Mapping[str, object]) -> str:
    """The text that `parse` reads back as this name and these options."""
    if not options:
        return name
    return f"{name}[{','.join(map(spell_option, options.items()))}]"


def spell_option(option: tuple[str, object]) -> str:
    key, text = option[0], text_of(option[1])
    is_bare = re.fullmatch(f"{_BARE}+", text) and text == text.strip()
    return f"{key}={text if is_bare else json.dumps(text, ensure_ascii=False)}"


def text_of(value: object) -> str:
    """An option's value as `parse` gives it back."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple | list):
        return "+".join(map(text_of, value))
    return str(value.value if isinstance(value, Enum) else value)


def items_of(text: str) -> list[str]:
    """The items of a tuple, which are joined by plus signs other than an exponent's."""
    return [item.strip() for item in re.findall(r"\s*-?[\d.]+[eE]\+\d+\s*(?![^+])|[^+]+", text)]
