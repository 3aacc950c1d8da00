"""The observer of one fold: it draws the curves, and keeps time, memory and progress."""

import json
import math
import time
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from escbench.accelerate.heap import return_freed_memory
from escbench.files import write_atomically
from escbench.models.classifier import Classifier
from escbench.registry.discovery import Registry
from escbench.results.fold import Epoch
from escbench.results.layout import RunFiles
from escbench.training.examples import Examples
from escbench.training.fitting import Observer

_MOST_POINTS = 10
_REPORT_SECONDS = 0.5
_TRIM_SECONDS = 15.0  # seldom enough that taking the memory again costs little


def progress_file(files: RunFiles, fold: int) -> Path:
    """Progress travels by file, which works for a worker on any node."""
    return files.scratch(fold) / "progress"


class Monitor(Observer):
    def __init__(
        self,
        classifier: Classifier,
        scored: Examples,
        epochs: int,
        files: RunFiles,
        fold: int,
        registry: Registry,
        meter: "Meter",
    ) -> None:
        self._classifier, self._scored, self._epochs = classifier, scored, epochs
        self._files, self._fold, self._events, self._meter = files, fold, registry.events, meter
        self._journal = files.scratch(fold) / "journal.json"
        self._reported, self._trimmed = 0.0, time.monotonic()
        self._curve: dict[int, Epoch] = {}
        self._earlier_seconds = 0.0
        with suppress(FileNotFoundError, ValueError):
            journal = json.loads(self._journal.read_bytes())
            self._curve = {point["epoch"]: Epoch(**point) for point in journal["curve"]}
            self._earlier_seconds = journal["seconds"]

    @property
    def curve(self) -> list[Epoch]:
        return list(self._curve.values())

    @property
    def seconds(self) -> float:
        return self._earlier_seconds + self._meter.seconds()

    def advanced(self, share: float) -> None:
        if time.monotonic() - self._reported > _REPORT_SECONDS:
            self._meter.sample_memory()
            progress_file(self._files, self._fold).write_text(f"{share:.4f}")
            self._reported = time.monotonic()
        if time.monotonic() - self._trimmed > _TRIM_SECONDS:
            self._trim()

    def epoch_ended(self, epoch: int, loss: float, accuracy: float) -> None:
        point = {"train_loss": loss, "train_accuracy": accuracy}
        # Few points for a short run, which they would otherwise slow noticeably.
        points = min(_MOST_POINTS, math.ceil(math.sqrt(self._epochs)))
        if (self._epochs - epoch) % math.ceil(self._epochs / points) == 0:
            self._trim()  # predicting takes blocks of other sizes than training keeps
            point |= self._held_out()
            self._trim()
        self._curve[epoch] = Epoch(epoch=epoch, **{k: round(v, 4) for k, v in point.items()})
        self._events.escbench_epoch_ended(
            run=self._files.id, fold=self._fold, epoch=epoch, loss=loss, accuracy=accuracy
        )

    def saving(self) -> None:
        curve = [point.model_dump() for point in self.curve]
        write_atomically(self._journal, json.dumps({"curve": curve, "seconds": self.seconds}))

    def _trim(self) -> None:
        return_freed_memory()
        self._trimmed = time.monotonic()

    def _held_out(self) -> dict[str, float]:
        verdict, scored = self._classifier.label(self._scored), self._scored
        likelihoods = verdict.segments.gather(1, scored.segment_labels[:, None]).clamp(min=1e-12)
        correct = verdict.clips.argmax(1) == scored.labels[verdict.rows]
        return {
            "test_loss": -likelihoods.log().mean().item(),
            "test_accuracy": correct.double().mean().item(),
        }


class Meter:
    """A fold's own share of its device, whatever runs beside it."""

    def __init__(self, device: torch.device, lanes: int) -> None:
        self._device = device
        self._lanes = lanes
        self._wall_start, self._cpu_start = time.perf_counter(), time.process_time()
        self._peak = self._others = 0
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)
            self._others = torch.cuda.memory_allocated(device)

    def seconds(self) -> float:
        wall = (time.perf_counter() - self._wall_start) / self._lanes
        if self._device.type != "cpu":
            return wall
        return min(wall, time.process_time() - self._cpu_start)  # less if it had to share a core

    def sample_memory(self) -> None:
        if self._device.type != "cuda":
            self._peak = max(self._peak, psutil.Process().memory_info().rss)
        elif not self._peak:  # after the first step, before another fold has had a turn
            self._peak = torch.cuda.max_memory_allocated(self._device) - self._others

    @property
    def peak_megabytes(self) -> float:
        return round(self._peak / 2**20, 1)
