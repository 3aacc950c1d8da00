"""What the installed plugins add to the results: titles, descriptions and reported figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from escbench.results.reported import Reported


@dataclass(frozen=True)
class KnownDataset:
    title: str
    fingerprint: str
    citation: str
    recording_url: str = ""  # with {} for a recording's name


@dataclass(frozen=True)
class KnownPart:
    """A model, feature, attention or recipe, as its plugin describes it."""

    title: str = ""
    summary: str = ""
    description: str = ""  # the summary, and what its options mean
    choices: str = ""  # how escbench settled what the paper leaves open


@dataclass(frozen=True)
class Declarations:
    datasets: Mapping[str, KnownDataset]
    models: Sequence[str]
    reported: Mapping[str, Sequence[Reported]]  # by heading
    parts: Mapping[tuple[str, str], KnownPart] = field(default_factory=dict)  # by kind and name

    @property
    def rows(self) -> list[Reported]:
        return [row for rows in self.reported.values() for row in rows]

    def part(self, role: str, name: str) -> KnownPart:
        """`role` is a key of `Settings.parts`. Empty for a plugin that is not installed."""
        kind = role if role in ("model", "attention", "recipe") else "feature"
        return self.parts.get((kind, name), KnownPart())
