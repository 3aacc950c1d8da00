"""What a user asked for, still as names: which run, and on which resources."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from escbench import protocols
from escbench.errors import UserError

ExecutorName = Literal["local", "inline", "slurm"]

MOST_TRIALS = 10_000


@dataclass(frozen=True)
class Request:
    """One run. A part that is None is the model's own, and `folds` of None means all."""

    model: str
    dataset: str
    features: str | None = None
    attention: str | None = None
    recipe: str | None = None
    protocol: str = protocols.DEFAULT
    epochs: int | None = None
    folds: tuple[int, ...] | None = None
    seed: int = 0
    init: str | None = None  # a stored run or a weights file to start from
    trials: int | None = None  # of a search, whose parts have ranges or choices for options

    def __post_init__(self) -> None:
        protocols.get(self.protocol)
        if self.epochs is not None and self.epochs < 1:
            raise UserError(f"Train for at least one epoch, not {self.epochs}.")
        if self.trials is not None and not 1 <= self.trials <= MOST_TRIALS:
            raise UserError(f"A search takes from 1 to {MOST_TRIALS:,} trials, not {self.trials}.")
        if not 0 <= self.seed < 2**32:
            raise UserError(f"A seed is a whole number from 0 to 2**32 - 1, not {self.seed}.")

    @property
    def title(self) -> str:
        """Names the request in a message if planning fails. It leaves out the seed."""
        parts = " + ".join(filter(None, [self.model, self.features, self.attention]))
        return ", ".join(filter(None, [f"{parts} on {self.dataset}", self.recipe]))


@dataclass(frozen=True)
class Resources:
    """Where and how folds run."""

    device: str = "auto"
    precision: str = "auto"
    executor: ExecutorName = "local"
    workers: int | None = None  # folds at once; on GPUs, for each card
    threads: int | None = None  # for each fold on a CPU
    slurm: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.executor not in (known := get_args(ExecutorName)):
            raise UserError(
                f"There is no executor {self.executor!r}. Choose one of: {', '.join(known)}."
            )
        if self.slurm and self.executor != "slurm":
            raise UserError("--slurm settings need --executor slurm.")
        if any(count is not None and count < 1 for count in (self.workers, self.threads)):
            raise UserError("Workers and threads must be at least 1.")
