"""The options that a request leaves open, written as `lr=1e-4..1e-2` or `batch=16|32|64`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from escbench.errors import UserError
from escbench.execution.planner import choose_parts
from escbench.execution.request import Request
from escbench.registry.choice import RANGE, Choice
from escbench.registry.discovery import Registry
from escbench.registry.names import parse, spell, text_of
from escbench.results.tuning import Options

ROLES = ("model", "features", "attention", "recipe")


@dataclass(frozen=True)
class Range:
    """Any value from `low` to `high`: a whole number, if both ends are."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low}..{self.high}"

    @property
    def anchors(self) -> list[float]:
        return [self.low, self.high]

    @property
    def size(self) -> float:
        return self.high - self.low + 1 if self.is_whole else math.inf

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def is_logarithmic(self) -> bool:
        return self.low > 0 and round(self.high / self.low, 6) >= 10

    def rounded(self, value: float) -> float:
        """The value to three significant digits, or more in a narrow range, so it can be typed."""
        if self.is_whole:
            return value
        narrowness = max(abs(self.low), abs(self.high)) / (self.high - self.low)
        digits = 3 + max(0, round(math.log10(narrowness)))
        return min(max(float(f"{value:.{digits}g}"), self.low), self.high)


@dataclass(frozen=True)
class Alternatives:
    values: list[Any]

    def __str__(self) -> str:
        return "|".join(map(text_of, self.values))

    @property
    def anchors(self) -> list[Any]:
        return self.values

    @property
    def size(self) -> float:
        return len(self.values)


@dataclass(frozen=True)
class Space:
    request: Request
    dimensions: Mapping[str, Range | Alternatives]  # by keys such as "recipe.lr"

    @classmethod
    def of(cls, request: Request, registry: Registry) -> Self:
        """The request's open options. Each end and alternative must fit its option's type."""
        named = {role: parse(text) for role in ROLES if (text := getattr(request, role))}
        opened = {
            (role, option): text
            for role, (_, options) in named.items()
            for option, text in options.items()
            if "|" in text or RANGE.fullmatch(text)
        }
        if not opened:
            raise UserError(
                "No option is left open to search. Give a range or choices, as in "
                "--recipe 'standard[lr=1e-4..1e-2,batch=16|32|64]'."
            )
        fixed: dict[str, Any] = {
            role: spell(name, {k: v for k, v in options.items() if (role, k) not in opened})
            for role, (name, options) in named.items()
        }
        pipeline, recipe = choose_parts(replace(request, **fixed), registry)
        parts = dict(zip(("model", "attention", "features"), pipeline.choices, strict=False))
        dimensions = {}
        for (role, option), text in sorted(opened.items()):
            if not (part := parts.get(role, recipe)):
                raise UserError(
                    f"{pipeline.model.name} is not trained by a recipe. Search its own options."
                )
            dimensions[f"{role}.{option}"] = _dimension(part, option, text)
        return cls(request, dimensions)

    @property
    def trials(self) -> int:
        """As many as were asked for, unless there are fewer combinations to try."""
        size = math.prod(each.size for each in self.dimensions.values())
        return int(min(self.request.trials or 0, size))

    @property
    def anchors(self) -> list[Options]:
        """The sets of options that stand for the whole search in its id.

        Each end of a range and each alternative occurs once, with the other options at their first.
        """
        first = {key: each.anchors[0] for key, each in self.dimensions.items()}
        return [first] + [
            first | {key: value}
            for key, each in self.dimensions.items()
            for value in each.anchors[1:]
        ]

    def parts_with(self, options: Options) -> dict[str, Any]:
        """The name of each part that has open options, with these values for them."""
        texts = {}
        for role in ROLES:
            if own := options_of(role, options):
                name, given = parse(getattr(self.request, role))
                texts[role] = spell(name, given | own)
        return texts

    def request_with(self, options: Options) -> Request:
        """The ordinary request that trains with these values."""
        return replace(self.request, trials=None, **self.parts_with(options))


def options_of(role: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """`{"lr": 0.1}` for the role "recipe" of `{"recipe.lr": 0.1, "model.width": 8}`."""
    prefix = f"{role}."
    return {k.removeprefix(prefix): v for k, v in options.items() if k.startswith(prefix)}


def _dimension(part: Choice, option: str, text: str) -> Range | Alternatives:
    def typed(value: str) -> Any:
        return Choice.of(part.component, {option: value.strip()}, part.code).plain_options[option]

    written = spell(part.name, {option: text})
    if ends := RANGE.fullmatch(text):
        low, high = map(typed, ends.groups())
        if not ({type(low), type(high)} <= {int, float}):
            raise UserError(f"{written}: {option} is no number. List choices, with | between them.")
        if low >= high:
            raise UserError(f"{written} is empty. Write a range with its lower end first.")
        return Range(low, high)
    if not all(each.strip() for each in text.split("|")):
        raise UserError(f"{written} has an empty choice. Write one | between two values.")
    return Alternatives(list({text_of(v): v for v in map(typed, text.split("|"))}.values()))
