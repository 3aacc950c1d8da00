"""What a plugin module may implement with `@escbench.hook`."""

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from escbench.results.settings import Settings

hook = pluggy.HookimplMarker("escbench")
_specify = pluggy.HookspecMarker("escbench")


@_specify
def escbench_modules() -> list[str] | None:
    """Name further modules to load. One that fails to import does not stop the others."""


@_specify
def escbench_epoch_ended(
    run: str,
    title: str,
    settings: "Settings",
    fold: int,
    epoch: int,
    loss: float,
    accuracy: float,
    validation: float | None,
) -> None:
    """An epoch is over. `loss` and `accuracy` are those of its training batches.

    `validation` is the accuracy on validation clips, if any were scored after this epoch.
    """


@_specify
def escbench_fold_ended(run: str, fold: int, accuracy: float | None) -> None:
    """A fold is scored and stored. A final model has no accuracy."""
