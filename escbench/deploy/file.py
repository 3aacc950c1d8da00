"""Put the ONNX file together, run it, and check it against `predict`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import onnx
import onnxruntime

from escbench.data.views import MAIN
from escbench.deploy.clip import ClipGraph
from escbench.deploy.graph import Graph, Value
from escbench.deploy.recording import final_answer, mean_of_windows
from escbench.deploy.tracing import require_exportable, trace_front_end, trace_network
from escbench.errors import UserError, describe
from escbench.models.classifier import Classifier
from escbench.models.hearing import Hearing
from escbench.models.pipeline import Pipeline, sweep
from escbench.models.predictor import Predictor
from escbench.models.weights import TrainedModel

TOLERANCE = 1e-3  # of a probability
_LONGEST_CHECK = 30.0  # seconds


@dataclass(frozen=True)
class OnnxModel:
    clip: ClipGraph
    classes: list[str]
    hearing: Hearing
    temperature: float | None = None

    @classmethod
    def of(
        cls,
        pipeline: Pipeline,
        classifier: Classifier,
        classes: list[str],
        hearing: Hearing,
        temperature: float | None = None,
    ) -> Self:
        network = require_exportable(pipeline, classifier)
        clip = ClipGraph(pipeline, trace_front_end(pipeline), trace_network(pipeline, network))
        return cls(clip, classes, hearing, temperature)

    @classmethod
    def of_predictor(cls, predictor: Predictor) -> Self:
        (model,) = predictor.models
        settings = predictor.classes, predictor.hearing, predictor.temperature
        return cls.of(model.pipeline, model.classifier, *settings)

    def with_network(self, network: onnx.ModelProto) -> Self:
        return replace(self, clip=replace(self.clip, network=network))

    def with_fold(self, other: TrainedModel) -> Self:
        """Another fold of the same run. It has the same front end, unless a search chose it."""
        hearing = Hearing.of(other.card, one_fold=True)
        if other.pipeline is not self.clip.pipeline:
            return self.of(other.pipeline, other.classifier, self.classes, hearing)
        network = require_exportable(other.pipeline, other.classifier)
        return replace(self, hearing=hearing).with_network(trace_network(other.pipeline, network))

    @property
    def name(self) -> str:
        return self.clip.pipeline.model.name

    @property
    def rate(self) -> int:
        return self.clip.pipeline.features[MAIN].rate

    def content(self) -> bytes:
        def probabilities(waveform: Value) -> Value:
            raw = mean_of_windows(waveform, self.rate, self.hearing, self.clip)
            return final_answer(raw, self.temperature)

        model = Graph().model(probabilities, len(self.classes))
        metadata = {"rate": str(self.rate), "classes": json.dumps(self.classes)}
        onnx.helper.set_model_props(model, metadata)
        return bytes(model.SerializeToString())


def runner(content: bytes, name: str) -> Callable[[np.ndarray], np.ndarray]:
    """The model `name`'s file, as a function from a waveform to probabilities on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # a failure is raised as well

    def refusal(error: Exception) -> UserError:
        cause = describe(error)
        return UserError(f"{name} cannot be exported, because ONNX Runtime cannot run it: {cause}")

    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise refusal(error) from error

    def probabilities(waveform: np.ndarray) -> np.ndarray:
        try:
            return session.run(None, {"waveform": waveform})[0]
        except Exception as error:
            raise refusal(error) from error

    return probabilities


def check(model: OnnxModel, predictor: Predictor) -> float:
    """The largest difference from `predict`'s probabilities on test signals, if it is small."""
    name, signals = model.name, list(_test_signals(model.hearing, model.rate))
    found = list(map(runner(model.content(), name), signals))
    expected = [predicted(predictor, each, model.rate) for each in signals]
    difference = float(np.abs(np.subtract(found, expected)).max())
    if not difference <= TOLERANCE:
        raise UserError(
            f"{name} cannot be exported: its probabilities in ONNX differ from predict's by "
            f"{difference:.2g}. Look in its network and features for what tracing cannot follow, "
            "such as random numbers or a Python variable that changes between calls."
        )
    return difference


def predicted(predictor: Predictor, waveform: np.ndarray, rate: int) -> list[float]:
    """`predict`'s probabilities, in the order of the classes."""
    guesses = predictor.predict(waveform, rate=rate, top=len(predictor.classes)).top
    by_label = {each.label: each.probability for each in guesses}
    return [by_label[each] for each in predictor.classes]


def _test_signals(hearing: Hearing, rate: int) -> Iterator[np.ndarray]:
    """Short and long, loud and faint, with digital silence before, after and within."""
    clip = min(hearing.window_seconds, _LONGEST_CHECK)
    silence = np.zeros(round(clip * rate), np.float32)
    yield sweep(0.2, rate)
    yield sweep(clip, rate)
    yield np.concatenate([silence[: len(silence) // 3], 0.01 * sweep(0.4 * clip, rate)])
    yield 0.1 * sweep(1.3 * clip, rate)[::-1]
    yield np.concatenate([sweep(0.9 * clip, rate), silence, silence, sweep(0.7 * clip, rate)])
