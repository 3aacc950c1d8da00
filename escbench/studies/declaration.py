"""What a study's builder returns."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Self

from escbench.errors import UserError

if TYPE_CHECKING:
    from escbench.report.document import Listing
    from escbench.report.figures.picture import Picture
    from escbench.training.examples import Examples


@dataclass(frozen=True)
class Row:
    """One variant. What is None is the study's, or else the model's own.

    A `recipe` with an option named `base` is given there the recipe that the other rows train by.
    """

    label: str
    _: KW_ONLY
    model: str | None = None
    features: str | None = None
    attention: str | None = None
    recipe: str | None = None
    beats: Sequence[str] = ()  # the rows that it is claimed to be more accurate than
    reported: Mapping[str, float] = field(default_factory=dict)  # percent, by dataset
    reported_classes: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Study:
    model: str
    rows: Sequence[Row]
    _: KW_ONLY
    source: str = ""  # where the reported figures are printed
    baseline: str = ""  # the row that the others are compared with; by default the first
    drawn: Sequence[str] = ()  # the rows whose own figures are shown
    conditions: Sequence[str] = ()  # under which every row is scored too, as by `evaluate`
    # Further tables and figures, from the baseline's training examples of one fold.
    exhibits: Callable[[Examples], Iterable[Listing | Picture]] | None = None

    def __post_init__(self) -> None:
        labels = [row.label for row in self.rows]
        if len(labels) < 2 or len(set(labels)) < len(labels):
            raise UserError("A study needs at least two rows, each with a label of its own.")
        if any(a == b for a, b in self.claims):
            raise UserError("A row cannot beat itself. Take its own label out of its `beats`.")
        named = [self.reference, *self.drawn, *(each for row in self.rows for each in row.beats)]
        if unknown := [each for each in named if each not in labels]:
            raise UserError(
                f"The study has no row {unknown[0]!r}. `baseline` takes a label, and `beats` and "
                f"`drawn` take lists of labels: {', '.join(labels)}."
            )

    @property
    def reference(self) -> str:
        return self.baseline or self.rows[0].label

    def among(self, labels: Container[str]) -> Self:
        """The study of these rows alone, which include the baseline."""
        rows = [
            replace(row, beats=[other for other in row.beats if other in labels])
            for row in self.rows
            if row.label in labels
        ]
        drawn = [label for label in self.drawn if label in labels]
        return replace(self, rows=rows, baseline=self.reference, drawn=drawn)

    @property
    def to_baseline(self) -> list[tuple[str, str]]:
        """Each other row's label, paired with the baseline's."""
        return [(row.label, self.reference) for row in self.rows if row.label != self.reference]

    @property
    def claims(self) -> list[tuple[str, str]]:
        """Pairs of labels, the one that is said to be more accurate first."""
        return [(row.label, other) for row in self.rows for other in row.beats]
