"""Conditions: plugins that corrupt a test clip before any model hears it."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from escbench.data.survey import survey
from escbench.digest import digest
from escbench.errors import UserError, describe
from escbench.models.pipeline import sweep
from escbench.models.probe import sketch
from escbench.registry.choice import Choice
from escbench.registry.discovery import Registry
from escbench.results.evaluation import CLEAN
from escbench.results.response import Response

# Corrupts a waveform, given its rate and a source of randomness.
Condition = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]

_TEST_RATE = 44100


def choose_condition(text: str, registry: Registry) -> Choice | None:
    """None for clean audio."""
    return None if text.strip() in (CLEAN, "none") else registry.choose("condition", text)


class Corruption:
    """A built condition. What it does to a clip depends on nothing but that clip and its id."""

    def __init__(self, choice: Choice) -> None:
        self._name = f"The condition {choice.label}"
        try:
            self._condition: Condition = choice.build()
        except Exception as error:
            raise UserError(f"{self._name}: {describe(error)}") from error
        if not callable(self._condition):
            raise UserError(
                f"{self._name} must return a function of a waveform, its rate and a generator."
            )

    def __call__(self, waveform: np.ndarray, rate: int, clip: str) -> np.ndarray:
        # Options are no part of the seed, so that every SNR gets the same noise at another level.
        random = np.random.default_rng(int(digest(["condition", clip]), 16))
        try:
            corrupted = np.asarray(self._condition(waveform.copy(), rate, random), np.float32)
        except Exception as error:
            raise UserError(f"{self._name} failed on {clip}. {describe(error)}") from error
        if corrupted.ndim != 1 or not len(corrupted) or not np.isfinite(corrupted).all():
            raise UserError(
                f"{self._name} must return a waveform [samples] of finite numbers, "
                f"but does not for {clip}."
            )
        return np.ascontiguousarray(corrupted)

    def response(self) -> Response:
        """What it changes in the test signal, which shows a new library or a file that it reads."""
        signal = sweep(1.0, _TEST_RATE)
        corrupted = self(signal, _TEST_RATE, "the test signal")
        change = corrupted - np.resize(signal, len(corrupted))
        return {"change": sketch(torch.from_numpy(change))}


def folders_digest(choice: Choice, cache: Path) -> str:
    """Of the names and contents of the files in the folders that its options name, if any do."""
    contents = []
    for value in choice.options.values():
        is_path = isinstance(value, Path) or (isinstance(value, str) and re.search(r"[/\\]", value))
        if is_path and (folder := Path(value).expanduser().absolute()).is_dir():
            names = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
            shown = sorted(name for name in names if "/." not in f"/{name}")
            files = {name: folder / name for name in shown if (folder / name).is_file()}
            facts = survey(list(files.values()), cache, decode=False) if files else []
            contents.append([[name, f.content] for name, f in zip(files, facts, strict=True)])
    return digest(contents) if contents else ""
