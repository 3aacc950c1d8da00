"""Capture a training step as a CUDA graph, and trust it only if it does what eager steps do."""

import gc
import warnings
from collections.abc import Callable

import torch

from escbench.accelerate import turns
from escbench.training import snapshot
from escbench.training.loop import Driver
from escbench.training.snapshot import Snapshot
from escbench.training.step import Step

Replay = Callable[[], None]

_TRIAL_STEPS = 2  # in each of the first, the middle and the last epoch
_TOLERANCE = 1e-3  # of the distance that eager steps move the state


class GraphDriver(Driver):
    """On a GPU it replays a graph from its second step on. Other folds run while it waits."""

    def __init__(self, step: Step) -> None:
        super().__init__(step)
        self.replay: Replay | None = None
        self._advanced = 0

    def advance(self) -> None:
        if self.step.device.type == "cuda" and self._advanced == 1:
            self.replay = capture(self.step)
        (self.replay or self.step)()
        self._advanced += 1

    def wait(self) -> None:
        turns.wait_for(self.step.device)


def record_cuda_graph(step: Step) -> Replay:
    graph = torch.cuda.CUDAGraph()
    step.optimizer.zero_grad()
    gc.disable()  # collecting another fold's old graph would break this capture
    try:
        graph.capture_begin(capture_error_mode="thread_local")
        try:
            step()
        finally:
            graph.capture_end()
    except RuntimeError:
        turns.renew_generator(step.device)  # the old state believes that it is still capturing
        raise
    finally:
        gc.enable()
    return graph.replay


def capture(step: Step, record: Callable[[Step], Replay] = record_cuda_graph) -> Replay | None:
    """A replay that equals `step`, or None. The state is left as it was either way.

    The step must have run once, so that the optimiser's state exists.
    """
    before = snapshot.take(step)
    try:
        eager = _trial(step, lambda: _without_synchronising(step))
        if snapshot.host_part(eager) != snapshot.host_part(before):
            return None
        snapshot.restore(step, before)
        replay = record(step)
        snapshot.restore(step, before)
        replayed = _trial(step, replay)
        return replay if _agree(before, eager, replayed) else None
    except torch.OutOfMemoryError:
        raise
    except RuntimeError:
        return None
    finally:
        snapshot.restore(step, before)


def _without_synchronising(step: Step) -> None:
    """Find a step that waits for the host here, where failing does no harm."""
    if step.device.type != "cuda":
        return step()
    with warnings.catch_warnings(action="ignore"):  # torch calls this mode a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        return step()
    finally:
        torch.cuda.set_sync_debug_mode("default")


def _trial(step: Step, advance: Replay) -> Snapshot:
    for epoch in (0, step.recipe.epochs // 2, step.recipe.epochs - 1):
        step.begin_epoch(epoch)
        for _ in range(min(_TRIAL_STEPS, step.sampler.steps)):
            advance()
    return snapshot.take(step)


def _agree(before: Snapshot, eager: Snapshot, replayed: Snapshot) -> bool:
    start, expected, actual = map(snapshot.tensors, (before, eager, replayed))
    if not len(start) == len(expected) == len(actual):
        return False
    # Kernels without a deterministic form may differ in their last bits; nothing else may.
    close = [
        (b.float() - a.float()).norm() <= _TOLERANCE * (a.float() - origin.float()).norm()
        for origin, a, b in zip(start, expected, actual, strict=True)
    ]
    return bool(torch.stack([each.to(close[0].device) for each in close]).all())
