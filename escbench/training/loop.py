"""The one training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from torch import Tensor

from escbench.errors import UserError
from escbench.training import checkpoint, randomness, snapshot
from escbench.training.fitting import Training
from escbench.training.step import Step

CHECKPOINT_SECONDS = 20.0
_STEPS_TO_SETTLE = 100  # after fewer, batch norm's running statistics lag far behind the weights
_STEPS_AHEAD = 64  # bounds how far the host runs ahead of a GPU


class Driver:
    """Runs the steps. A subclass may run them faster, to the same effect."""

    def __init__(self, step: Step) -> None:
        self.step = step

    def advance(self) -> None:
        self.step()

    def wait(self) -> None:
        """A good moment to let the device catch up."""


@dataclass
class Position:
    """How far training has come, and the best epoch so far if validation clips pick one."""

    steps: int = 0
    best_epoch: int = 0
    best_score: float = -1.0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def train_network(driver: Driver, training: Training, validate: Callable[[], float] | None) -> None:
    """Train, or go on from the checkpoint. `validate` scores the network as it is."""
    step, network = driver.step, driver.step.network
    step.start()
    position, saved = _resume(step, training), time.monotonic()
    network.train()
    while position.steps < step.steps:
        epoch, within = divmod(position.steps, step.sampler.steps)
        if within == 0:
            step.begin_epoch(epoch)
        driver.advance()
        position.steps += 1
        training.observer.advanced(position.steps / step.steps)

        if position.steps == step.steps < _STEPS_TO_SETTLE:
            step.settle_batch_norms()
        if within + 1 == step.sampler.steps:
            driver.wait()
            _end_epoch(step, epoch + 1, position, training, validate)
        elif position.steps % _STEPS_AHEAD == 0:
            driver.wait()
        if time.monotonic() - saved > CHECKPOINT_SECONDS:
            _save(step, position, training)
            saved = time.monotonic()
    if position.best_weights:
        network.load_state_dict(position.best_weights)
        training.observer.chose(position.best_epoch)
    step.optimizer.zero_grad()


def _end_epoch(
    step: Step,
    epoch: int,
    position: Position,
    training: Training,
    validate: Callable[[], float] | None,
) -> None:
    loss, accuracy = (total / step.sampler.steps for total in step.totals.tolist())
    if not math.isfinite(loss):
        raise UserError(
            f"The loss is not finite in epoch {epoch}. "
            "Lower the learning rate, or try --precision float32."
        )
    with randomness.preserved(step.device):
        if validate:
            score = validate()
            training.observer.validated(epoch, score)
            if score >= position.best_score:
                position.best_epoch, position.best_score = epoch, score
                position.best_weights = {k: v.clone() for k, v in step.network.state_dict().items()}
        training.observer.epoch_ended(epoch, loss, accuracy)
    if not step.network.training:
        step.network.train()


def _save(step: Step, position: Position, training: Training) -> None:
    if training.checkpoint:
        training.observer.saving()
        content = {"position": vars(position), "snapshot": snapshot.take(step)}
        checkpoint.save(training.checkpoint, content)


def _resume(step: Step, training: Training) -> Position:
    if not (training.checkpoint and (saved := checkpoint.load(training.checkpoint, step.device))):
        return Position()
    snapshot.restore(step, saved["snapshot"])
    return Position(**saved["position"])
