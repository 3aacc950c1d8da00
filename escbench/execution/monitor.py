"""The observer of one fold: it draws the curves, and keeps time, memory and progress."""

import math
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import psutil
import pydantic
import torch

from escbench.accelerate.heap import return_freed_memory
from escbench.execution.planned import Planned
from escbench.files import write_atomically
from escbench.models.classifier import Classifier
from escbench.results.fold import Epoch, Fit
from escbench.training.examples import Examples
from escbench.training.fitting import Observer

_MOST_POINTS = 10
_REPORT_SECONDS = 0.5
_TRIM_SECONDS = 15.0  # seldom enough that taking the memory again costs little


def observed_epochs(epochs: int) -> range:
    """The few epochs after which the test clips are scored for the curve. More would be slow."""
    points = min(_MOST_POINTS, math.ceil(math.sqrt(epochs)))
    return range(epochs, 0, -math.ceil(epochs / points))


class Journal(pydantic.BaseModel):
    """What has been observed of a fold so far. It is saved beside each checkpoint."""

    curve: dict[int, Epoch] = {}
    seconds: float = 0.0
    chosen_epoch: int | None = None
    speedups: list[str] = []
    fit: Fit | None = None  # once fitting is over

    @classmethod
    def read(cls, scratch: Path) -> Self | None:
        """None if it is absent or damaged."""
        try:
            checksum, _, text = (scratch / "journal").read_bytes().partition(b" ")
            return cls.model_validate_json(text) if int(checksum) == zlib.crc32(text) else None
        except (FileNotFoundError, ValueError):
            return None

    @classmethod
    def resume(cls, scratch: Path) -> Self:
        """The saved journal. Without one the fold starts again, so that its curves are whole."""
        if journal := cls.read(scratch):
            return journal
        for checkpoint in scratch.glob("checkpoint*"):
            checkpoint.unlink()
        return cls()

    def save(self, scratch: Path) -> None:
        text = self.model_dump_json().encode()
        write_atomically(scratch / "journal", b"%d %b" % (zlib.crc32(text), text))


class Monitor(Observer):
    """Records a fit's curves and progress. All it holds is private, since `fit` is given it."""

    def __init__(
        self,
        run: Planned,
        fold: int,
        classifier: Classifier,
        scored: Examples | None,
        journal: Journal,
        meter: "Meter",
    ) -> None:
        self._run, self._fold, self._classifier, self._scored = run, fold, classifier, scored
        self._journal, self._meter = journal, meter
        self._reported, self._trimmed = 0.0, time.monotonic()
        self._validated: dict[int, float] = {}

    def advanced(self, share: float) -> None:
        if time.monotonic() - self._reported > _REPORT_SECONDS:
            self._meter.sample_memory()
            self._run.files.progress(self._fold).write_text(f"{share:.4f}")
            self._reported = time.monotonic()
        if time.monotonic() - self._trimmed > _TRIM_SECONDS:
            self._trim()

    def validated(self, epoch: int, accuracy: float) -> None:
        self._validated[epoch] = accuracy

    def epoch_ended(self, epoch: int, loss: float, accuracy: float) -> None:
        point = {"train_loss": loss, "train_accuracy": accuracy}
        if epoch in self._validated:
            point["validation_accuracy"] = self._validated[epoch]
        if self._scored is not None and self._observes(epoch, self._run.settings.epochs or 1):
            self._trim()  # predicting takes blocks of other sizes than training keeps
            point |= self._held_out(self._scored)
            self._trim()
        rounded = {name: round(value, 4) for name, value in point.items()}
        self._journal.curve[epoch] = Epoch(epoch=epoch, **rounded)
        self._run.registry.events.escbench_epoch_ended(
            run=self._run.id,
            title=self._run.title,
            settings=self._run.settings,
            fold=self._fold,
            epoch=epoch,
            loss=loss,
            accuracy=accuracy,
            validation=self._validation_score(point),
        )

    def saving(self) -> None:
        self._journal.seconds = self._meter.seconds()
        self._journal.save(self._run.files.scratch(self._fold))

    def chose(self, epoch: int) -> None:
        self._journal.chosen_epoch = epoch

    def accelerated(self, names: Sequence[str]) -> None:
        self._journal.speedups = sorted({*self._journal.speedups, *names})

    def _observes(self, epoch: int, epochs: int) -> bool:
        """Whether to score the held-out clips now."""
        return epoch in observed_epochs(epochs)

    def _validation_score(self, point: dict[str, float]) -> float | None:
        """The score that hooks are told. Never the test clips', since a hook could act on it."""
        return point.get("validation_accuracy")

    def _trim(self) -> None:
        return_freed_memory()
        self._trimmed = time.monotonic()

    def _held_out(self, scored: Examples) -> dict[str, float]:
        verdict = self._classifier.label(scored)
        likelihoods = verdict.segments.gather(1, scored.segment_labels[:, None]).clamp(min=1e-12)
        correct = verdict.clips.argmax(1) == scored.labels[verdict.rows]
        return {
            "test_loss": -likelihoods.log().mean().item(),
            "test_accuracy": correct.double().mean().item(),
        }


class Meter:
    """The time and memory that one fold takes, leaving out the folds that share its device."""

    def __init__(self, device: torch.device, lanes: int, earlier_seconds: float) -> None:
        """`earlier_seconds` is the time that the fold had trained before it was interrupted."""
        self._device, self._lanes, self._earlier_seconds = device, lanes, earlier_seconds
        self._wall_start, self._cpu_start = time.perf_counter(), time.process_time()
        self._peak = self._others = 0
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)
            self._others = torch.cuda.memory_allocated(device)

    def seconds(self) -> float:
        spent = (time.perf_counter() - self._wall_start) / self._lanes
        if self._device.type == "cpu":  # CPU time is less if it had to share a core
            spent = min(spent, time.process_time() - self._cpu_start)
        return round(self._earlier_seconds + spent, 3)

    def sample_memory(self) -> None:
        if self._device.type != "cuda":
            self._peak = max(self._peak, psutil.Process().memory_info().rss)
        elif not self._peak:  # after the first step, before another fold has had a turn
            self._peak = torch.cuda.max_memory_allocated(self._device) - self._others

    @property
    def peak_megabytes(self) -> float:
        return round(self._peak / 2**20, 1)
