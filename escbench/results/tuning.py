"""What a search of options tried in one fold, and what it chose."""

from typing import Any, Literal

from escbench.results.record import Amount, Count, Stored

Options = dict[str, Any]  # JSON values, by keys such as "recipe.lr"


class Trial(Stored):
    """One training with one set of options, scored on validation clips."""

    number: Count  # from 1
    options: Options
    state: Literal["complete", "pruned", "failed"]
    accuracy: float | None = None  # at the end, if it got there
    loss: float | None = None  # settles a tie in accuracy
    checks: list[float] = []  # the accuracy at each point where it could be pruned
    seconds: Amount = 0.0
    error: str = ""


class Tuning(Stored):
    chosen: Options
    parts: dict[str, str]  # each searched part with its chosen options, as `escbench run` takes it
    trials: list[Trial]
    optuna: str  # its version: another may draw other options

    @property
    def choice(self) -> str:
        return ", ".join(self.parts.values())
