"""Quantise a fold's network to 8 bits, with ranges from the clips that it was trained on."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from escbench.data.dataset import Corpus
from escbench.deploy.file import OnnxModel, runner
from escbench.deploy.tracing import quietly
from escbench.models.pipeline import Pipeline
from escbench.results.fold import Fold
from escbench.results.run import Run

MOST_CLIPS = 256  # that ranges are taken from
_MOST_SEGMENTS = 8  # of one clip
# Softmax, the front end and standardising stay in float32.
_QUANTISED = ["Conv", "Gemm", "MatMul", "Relu", "MaxPool"]


def calibration_clips(run: Run, fold: int) -> list[int]:
    """Training clips of this fold, spread evenly over its classes."""
    train = np.flatnonzero(run.protocol.split(run.dataset, fold, run.seed).train)
    by_class = train[np.argsort(np.array(run.dataset.labels)[train], kind="stable")]
    places = np.linspace(0, len(train) - 1, min(len(train), MOST_CLIPS)).round().astype(int)
    return sorted(by_class[places].tolist())


def quantised(model: OnnxModel, corpus: Corpus, clips: list[int]) -> OnnxModel:
    """Weights have a scale for each channel, and activations one for each layer."""
    network = model.clip.network
    names = [each.name for each in network.graph.input]
    segments = _segments(model.clip.pipeline, corpus.waveforms(clips, model.rate))
    with tempfile.TemporaryDirectory() as folder, quietly():
        before, after = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
        onnx.save(network, before)
        quantization.quantize_static(
            before,
            after,
            _Reader(dict(zip(names, each, strict=True)) for each in segments),
            op_types_to_quantize=_QUANTISED,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            reduce_range=True,  # with all 8 bits, sums overflow on x86 processors without VNNI
        )
        return model.with_network(onnx.load(after))


def accuracy(model: OnnxModel, corpus: Corpus, fold: Fold) -> float:
    """Of the whole file, on the clips that this fold scored."""
    label, labels = runner(model.content(), model.name), corpus.record.labels
    answers = (label(each).argmax() for each in corpus.waveforms(fold.clips, model.rate))
    return float(np.mean([labels[clip] for clip in fold.clips] == np.fromiter(answers, int)))


def _segments(pipeline: Pipeline, waveforms: Iterator[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """The network's inputs, in batches of one."""
    for waveform in waveforms:
        spans = pipeline.spans(partial(_at_its_rate, waveform))
        for segment in spans.segments[:: -(-len(spans) // _MOST_SEGMENTS)]:
            yield [each.contiguous().numpy() for each in spans.inputs(segment[None]).values()]


def _at_its_rate(waveform: np.ndarray, rate: int) -> np.ndarray:
    """All the features of a model that can be exported have one rate."""
    return waveform


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterator[dict[str, np.ndarray]]) -> None:
        self._batches = batches

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._batches, None)
