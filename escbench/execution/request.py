"""What to run, and with what, as plain values that travel to a worker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from escbench import protocols
from escbench.errors import UserError

Executor = Literal["local", "inline", "slurm"]


@dataclass(frozen=True)
class Request:
    """One run. What is None is the model's own, or for `folds`, all of them."""

    model: str
    dataset: str
    features: str | None = None
    attention: str | None = None
    recipe: str | None = None
    protocol: str = protocols.DEFAULT
    epochs: int | None = None
    folds: tuple[int, ...] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        protocols.get(self.protocol)
        if self.epochs is not None and self.epochs < 1:
            raise UserError(f"Train for at least one epoch, not {self.epochs}.")
        if not 0 <= self.seed < 2**32:
            raise UserError(f"A seed is a whole number from 0 to 2**32 - 1, not {self.seed}.")


@dataclass(frozen=True)
class Resources:
    """Where and how folds run."""

    device: str = "auto"
    precision: str = "auto"
    executor: Executor = "local"
    workers: int | None = None  # folds at once; on GPUs, for each card
    threads: int | None = None  # for each fold on a CPU
    slurm: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require_one_of("executor", self.executor, get_args(Executor))
        if self.slurm and self.executor != "slurm":
            raise UserError("--slurm settings need --executor slurm.")
        if any(count is not None and count < 1 for count in (self.workers, self.threads)):
            raise UserError("Workers and threads must be at least 1.")


def _require_one_of(what: str, value: str, known: tuple[str, ...]) -> None:
    if value not in known:
        raise UserError(f"There is no {what} {value!r}. Choose one of: {', '.join(known)}.")
