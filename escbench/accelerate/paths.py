"""Choose the faster paths of one fit: those that pass a trial on its own network and machine.

The trial comes before a checkpoint is loaded, so a resumed fit repeats it and chooses alike.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import torch

from escbench.accelerate import layers, stacks, trial
from escbench.accelerate.fusion import norm_relu_pool
from escbench.accelerate.graph import GraphDriver
from escbench.accelerate.layout import ChannelsLast
from escbench.accelerate.thin import thin_convolution
from escbench.training.loop import Driver
from escbench.training.step import Step

Result = TypeVar("Result")

CHANNELS_LAST, CUDA_GRAPH = "channels-last", "cuda-graph"
FORMS: dict[str, stacks.Form] = {
    "norm-relu-pool": norm_relu_pool,
    "dropout": layers.dropout,
    "waveform-convolution": layers.waveform_convolution,
    "thin-convolution": thin_convolution,
}


@contextmanager
def accelerated(step: Step, layout: ChannelsLast) -> Iterator[tuple[Driver, list[str]]]:
    """Yields a driver for the step, and the names of the paths, which are complete at the end."""
    forms = _choose(step, layout)
    if step.device.type == "cuda":  # the trial holds more copies of the weights than training does
        torch.cuda.reset_peak_memory_stats(step.device)
    names = [CHANNELS_LAST, *forms] if layout.is_on else [*forms]
    driver = GraphDriver(step)
    with stacks.using(forms, step.network):
        yield driver, names
    if driver.replay:
        names.append(CUDA_GRAPH)


@contextmanager
def plain(step: Step, layout: ChannelsLast) -> Iterator[tuple[Driver, list[str]]]:
    """As `accelerated`, with no faster path."""
    with layout.suspended():
        yield Driver(step), []


def _choose(step: Step, layout: ChannelsLast) -> dict[str, stacks.Form]:
    """The forms that pass. The layout is left on only if it passes too."""
    was_on = layout.is_on
    layout.switch(False)
    reference = _unless_it_fails(lambda: trial.outcome(step, "float32", {}))
    if reference is None:
        return {}  # if the network is at fault, its first step will say so
    if was_on:
        layout.switch(bool(_unless_it_fails(lambda: _layout_passes(step, layout, reference))))
    passed = _unless_it_fails(lambda: _passing_forms(step, reference)) or set()
    return {name: form for name, form in FORMS.items() if name in passed}


def _layout_passes(step: Step, layout: ChannelsLast, reference: trial.Outcome) -> bool:
    """An optimiser that views or flattens a gradient depends on the layout, as a network may."""
    expected = trial.moves(step, reference.gradients)
    layout.switch(True)
    if not trial.moves_agree(trial.moves(step, reference.gradients), expected):
        return False
    return trial.agree(trial.outcome(step, "float32", {}), reference)


def _passing_forms(step: Step, reference: trial.Outcome) -> set[str]:
    forms = dict(FORMS)
    if "dropout" in forms:  # a layer is as large as it will be in a whole batch
        forms["dropout"] = partial(layers.dropout, fewest=layers.LARGE_DROPOUT * reference.share)
    if step.front_end.found:
        for name in ("waveform-convolution", "thin-convolution"):  # they would round its input
            forms.pop(name, None)
    rounding = None
    if step.precision != "float32":
        rounding = trial.errors(trial.outcome(step, step.precision, {}), reference)

    def used_if_alike(tried: Mapping[str, stacks.Form]) -> set[str] | None:
        found = _unless_it_fails(lambda: trial.outcome(step, step.precision, tried))
        return found.used if found and trial.agree(found, reference, rounding) else None

    if (together := used_if_alike(forms)) is not None:
        return together
    passed: set[str] = set()
    for name in forms:
        passed = used_if_alike({k: forms[k] for k in forms if k in {*passed, name}}) or passed
    return passed


def _unless_it_fails(attempt: Callable[[], Result]) -> Result | None:
    """Any error counts: a compiler that is missing, a card that is too old, a refused `view`."""
    try:
        return attempt()
    except (MemoryError, torch.OutOfMemoryError):
        raise
    except Exception:
        return None
