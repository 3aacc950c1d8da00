"""Time networks at length, each beside its ONNX file. `escbench measure` does this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from escbench.data.views import MAIN
from escbench.errors import UserError
from escbench.evaluation import cost
from escbench.evaluation.timing import Call, time_in_turns
from escbench.execution import latency
from escbench.models.card import Local
from escbench.models.classifier import Classifier
from escbench.models.hearing import Hearing
from escbench.models.pipeline import Pipeline
from escbench.registry.discovery import Plugin
from escbench.results.latency import Latency, OnnxCost
from escbench.results.run import Run
from escbench.terminal import say
from escbench.training.devices import reproducible

ROUNDS = 15
SECONDS = 15.0  # at least; a shared machine's speed drifts for seconds at a time
PATIENCE = 5.0  # seconds of further rounds, while the machine is busy


class Exported(NamedTuple):
    call: Call
    file_bytes: int
    runtime: str


class Subject(NamedTuple):
    call: Call
    exported: Exported | None


@dataclass(frozen=True)
class Stopwatch:
    home: Path
    device: torch.device
    plugins: Plugin | Iterable[Plugin]
    with_onnx: bool

    def subject(self, runs: Sequence[Run]) -> Subject:
        """One network, ready to be timed. Of its runs, one that has weights here is preferred."""
        run = max(runs, key=lambda each: latency.first_weights(each, self.home).exists())
        registry = Local.beside(latency.first_weights(run, self.home)).registry(self.plugins)
        model = latency.model_to_time(run, self.home, registry, self.device)
        return Subject(cost.labelling(*model), _exported(run, *model) if self.with_onnx else None)

    def time(self, subjects: Sequence[Subject]) -> list[Latency]:
        calls = [each.call for each in subjects]
        calls += [each.exported.call for each in subjects if each.exported]
        with reproducible(self.device):
            on_cpu = self.device.type == "cpu"
            timings = time_in_turns(calls, ROUNDS, SECONDS, PATIENCE, on_cpu)
        timing_of = dict(zip(calls, map(dict, timings), strict=True))

        def onnx_cost(file: Exported) -> OnnxCost:
            return OnnxCost(
                **timing_of[file.call], file_bytes=file.file_bytes, runtime=file.runtime
            )

        environment = latency.timing_environment(self.device)
        return [
            Latency(**timing_of[call], environment=environment, onnx=file and onnx_cost(file))
            for call, file in subjects
        ]


def _exported(run: Run, pipeline: Pipeline, classifier: Classifier) -> Exported | None:
    import onnxruntime

    from escbench.deploy.file import OnnxModel, runner

    dataset = run.dataset
    clip_seconds = dataset.duration if dataset.fixed_length else None
    hearing = Hearing(clip_seconds, window_seconds=dataset.duration, test_silence=None)
    try:
        content = OnnxModel.of(pipeline, classifier, dataset.classes, hearing).content()
        label = runner(content, pipeline.model.name)
    except UserError as error:
        say(f"No ONNX latency. {str(error).splitlines()[0]}")
        return None
    clip = cost.noise_clip(dataset.duration)(pipeline.features[MAIN].rate)
    return Exported(lambda: label(clip).argmax(), len(content), onnxruntime.__version__)
