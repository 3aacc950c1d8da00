"""The one training loop."""

import math
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from escbench.accelerate import graph, turns
from escbench.errors import UserError
from escbench.files import atomic_writer
from escbench.training import randomness, snapshot
from escbench.training.examples import Examples
from escbench.training.fitting import Training
from escbench.training.recipe import Recipe
from escbench.training.standardised import Standardised
from escbench.training.step import Step

CHECKPOINT_SECONDS = 20.0
_STEPS_TO_SETTLE = 100  # after fewer, batch norm's running statistics lag far behind the weights
_STEPS_A_TURN = 64  # bounds how far the host runs ahead of a GPU


@dataclass
class Position:
    """How far training has come, and the best epoch so far if a validation fold picks one."""

    steps: int = 0
    best_epoch: int = 0
    best_score: float = -1.0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def train_network(
    network: Standardised,
    train: Examples,
    recipe: Recipe,
    training: Training,
    validate: Callable[[], float] | None,
) -> bool:
    """Train, or go on from the checkpoint. Returns whether the steps ran as a CUDA graph."""
    step, device = Step(network, train, recipe, training), training.device
    position = _resume(step, training)
    first, saved, replay = position.steps, time.monotonic(), None
    network.train()
    while position.steps < step.steps:
        epoch, within = divmod(position.steps, step.sampler.steps)
        if within == 0:
            step.begin_epoch(epoch)
        if device.type == "cuda" and position.steps == first + 1:
            replay = graph.capture(step)
        (replay or step)()
        position.steps += 1
        training.observer.advanced(position.steps / step.steps)

        if position.steps == step.steps < _STEPS_TO_SETTLE:
            step.settle_batch_norms()
        if within + 1 == step.sampler.steps:
            _end_epoch(step, epoch + 1, position, training, validate)
        elif position.steps % _STEPS_A_TURN == 0:
            turns.wait_for(device)
        if time.monotonic() - saved > CHECKPOINT_SECONDS:
            _save(step, position, training)
            saved = time.monotonic()
    if position.best_weights:
        network.load_state_dict(position.best_weights)
        training.observer.chose(position.best_epoch)
    step.optimizer.zero_grad()
    return replay is not None


def _end_epoch(
    step: Step,
    epoch: int,
    position: Position,
    training: Training,
    validate: Callable[[], float] | None,
) -> None:
    turns.wait_for(step.device)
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
        with atomic_writer(training.checkpoint) as file:
            torch.save({"position": vars(position), "snapshot": snapshot.take(step)}, file)


def _resume(step: Step, training: Training) -> Position:
    if not (training.checkpoint and _is_whole(training.checkpoint)):
        return Position()
    saved = torch.load(training.checkpoint, map_location=step.device, weights_only=True)
    snapshot.restore(step, saved["snapshot"])
    return Position(**saved["position"])


def _is_whole(checkpoint: Path) -> bool:
    """Torch writes a zip archive with checksums, but does not check them."""
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except (FileNotFoundError, zipfile.BadZipFile):
        return False
