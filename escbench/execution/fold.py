"""One fold, from cached features to its result file: the unit of work, retry and distribution."""

import shutil
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import filelock
import torch
from torch import Tensor

from escbench.accelerate import turns
from escbench.data.cache import CacheEntry
from escbench.data.dataset import Corpus
from escbench.data.views import View
from escbench.digest import digest
from escbench.errors import UserError
from escbench.evaluation import cost
from escbench.evaluation.environment import describe_environment
from escbench.execution.monitor import Meter, Monitor
from escbench.execution.partition import partition
from escbench.execution.plan import PlannedRun
from escbench.execution.request import Request
from escbench.files import write_atomically
from escbench.folders import Folders
from escbench.models.weights import TrainedModel
from escbench.registry.discovery import Registry
from escbench.results.fold import Fold, pack
from escbench.results.layout import RunFiles
from escbench.results.settings import Precision
from escbench.training.fitting import Training

_SHARE_OF_GPU = 0.5  # of its free memory; larger features stay memory-mapped on the host
_uploaded: weakref.WeakValueDictionary[tuple[str, torch.device], Tensor]
_uploaded = weakref.WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Job:
    """It pickles as plain settings and absolute paths; a worker loads the plugins anew."""

    request: Request
    fold: int
    corpus: Corpus
    precision: Precision
    threads: int
    views: Mapping[str, CacheEntry]
    registry: Registry
    folders: Folders
    files: RunFiles
    entry: str


def finished_fold(files: RunFiles, fold: int) -> Fold | None:
    try:
        return Fold.model_validate_json(files.fold_result(fold).read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def run_fold(job: Job, device: torch.device, lanes: int = 1) -> None:
    """Safe to repeat: a finished fold is left alone, and an unfinished one resumes."""
    files, fold = job.files, job.fold
    files.folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(files.lock(fold)):
        if finished_fold(files, fold):
            return
        files.scratch(fold).mkdir(exist_ok=True)
        seed = int(digest([job.request.seed, fold]), 16) >> 1
        with turns.own_turn(device, seed):
            result = _train_and_score(job, device, lanes, seed)
            write_atomically(files.fold_result(fold), result.model_dump_json())
            shutil.rmtree(files.scratch(fold))
            job.registry.events.escbench_fold_ended(
                run=files.id, fold=fold, accuracy=result.accuracy
            )


def _train_and_score(job: Job, device: torch.device, lanes: int, seed: int) -> Fold:
    run = PlannedRun.of(job.request, job.corpus, job.precision, job.registry, job.folders)
    if run.entry != job.entry:
        raise UserError("The code was edited while the run waited. Repeat the command.")
    pipeline, record, recipe = run.pipeline, job.corpus.record, run.build_recipe()
    views = {
        name: _on_device(job.views[name].open(feature), job.views[name].key, device)
        for name, feature in run.features().items()
    }
    parts = partition(views, pipeline, record, job.request.protocol, job.fold, job.request.seed)

    meter = Meter(device, lanes)
    classifier = pipeline.classifier(len(record.classes))
    epochs = recipe.epochs if recipe else 1
    monitor = Monitor(classifier, parts.scored, epochs, job.files, job.fold, job.registry, meter)
    checkpoint = job.files.scratch(job.fold) / f"checkpoint-{device.type}.pt"
    classifier.fit(
        parts.train,
        Training(recipe, seed, device, run.precision, parts.validation, checkpoint, monitor),
    )
    seconds = monitor.seconds
    meter.sample_memory()

    scored = parts.scored
    verdict = classifier.label(scored)
    confidence, predicted = verdict.clips.max(dim=1)
    TrainedModel.of(pipeline, classifier, job.corpus, job.registry).save(
        job.files.weights(job.fold)
    )
    return Fold(
        fold=job.fold,
        clips=parts.scored_clips.tolist(),
        predicted=predicted.tolist(),
        confidence=confidence.round(decimals=4).tolist(),
        packed_probabilities=pack(verdict.clips.numpy()),
        accuracy=_share(predicted == scored.labels),
        segment_accuracy=_share(verdict.segments.argmax(1) == scored.segment_labels),
        seen_share=_share(torch.isin(scored.groups, parts.train.groups)),
        parameters=cost.parameters(pipeline, classifier),
        macs=cost.macs(pipeline, classifier),
        curve=monitor.curve,
        train_seconds=round(seconds, 3),
        peak_memory_mb=meter.peak_megabytes,
        step=classifier.step,
        environment=describe_environment(device),
        finished=datetime.now(UTC).replace(microsecond=0),
    )


def _share(mask: Tensor) -> float:
    return int(mask.sum()) / len(mask)


def _on_device(view: View, key: str, device: torch.device) -> View:
    """Folds on one GPU share one copy of the frames."""
    if device.type != "cuda":
        return view
    if (frames := _uploaded.get((key, device))) is None:
        if view.frames.nbytes > _SHARE_OF_GPU * torch.cuda.mem_get_info(device)[0]:
            return view
        frames = _uploaded[key, device] = view.frames.to(device)
    return replace(view, frames=frames, index=view.index.to(device))
