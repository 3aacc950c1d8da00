"""Turn a model's front end and its network into an ONNX model each, or say why that cannot be."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import onnx
import onnxscript
import torch
from onnxscript import ir
from torch import Tensor, nn
from torch.export import Dim

from escbench.data.views import MAIN
from escbench.deploy.fourier import FourierByProducts
from escbench.deploy.graph import OPSET
from escbench.errors import UserError, describe
from escbench.models.classifier import Classifier
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline

COVERED = "ONNX export covers torch networks on log-mel, gammatone, HPSS or waveform input."
_LARGEST_FOLDED = 256  # numbers; a larger constant is computed when the file is loaded


def require_exportable(pipeline: Pipeline, classifier: Classifier) -> Network:
    """Refuse what is known to fail, without the seconds that tracing takes."""
    name = pipeline.model.name
    if not isinstance(classifier, Network):
        raise UserError(f"{name} cannot be exported: it is not a plain torch network. {COVERED}")
    if pipeline.encoders:
        raise UserError(f"{name} cannot be exported: its front end is an encoder. {COVERED}")
    if len({feature.rate for feature in pipeline.features.values()}) > 1:
        raise UserError(
            f"{name} cannot be exported: it hears audio at several rates, and the file has one "
            "input. Give all its features the same rate."
        )
    return classifier


def trace_front_end(pipeline: Pipeline) -> onnx.ModelProto:
    """From a waveform [samples] to each view's [1, channels, bands, frames]."""
    features = list(pipeline.features.values())

    def views(waveform: Tensor) -> list[Tensor]:
        with FourierByProducts():
            return [each.exported(waveform[None]).float() for each in features]

    example = torch.zeros(2 * pipeline.features[MAIN].rate)
    try:
        return _trace(views, features, [example], any_length=True, largest_folded=_LARGEST_FOLDED)
    except torch.onnx.OnnxExporterError as error:
        names = " and ".join(dict.fromkeys(each.label for each in pipeline.views.values()))
        raise UserError(
            f"{pipeline.model.name} cannot be exported, because its front end, {names}, cannot: "
            f"{_cause(error)}\n{COVERED} A feature of your own can define `exported`."
        ) from error


def trace_network(pipeline: Pipeline, network: Network) -> onnx.ModelProto:
    """From a batch of segments of each view to probabilities [batch, classes].

    A network whose code depends on the size of its batch gets a fixed batch of one.
    """

    def predict(*views: Tensor) -> Tensor:
        """Not `network.predict`, whose guard against layers that remember cannot be traced."""
        logits = network.standardised(dict(zip(pipeline.views, views, strict=True)))
        return logits.float().softmax(1)

    def traced(batch: int) -> onnx.ModelProto:
        examples = [torch.zeros(batch, *shape) for shape in pipeline.shapes.values()]
        return _trace(predict, [network.standardised], examples, any_length=batch > 1)

    try:
        try:
            return traced(2)
        except torch.onnx.OnnxExporterError:
            return traced(1)
    except torch.onnx.OnnxExporterError as error:
        raise UserError(
            f"{pipeline.model.name} cannot be exported, because torch cannot turn its network "
            f"into ONNX: {_cause(error)}"
        ) from error


class _Traced(nn.Module):
    """A function and the modules that it calls, in the form that torch exports."""

    def __init__(self, function: Callable[..., Any], modules: Sequence[nn.Module]) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(modules)

    def forward(self, inputs: list[Tensor]) -> Any:
        return self.function(*inputs)


def _trace(
    function: Callable[..., Any],
    modules: Sequence[nn.Module],
    examples: list[Tensor],
    any_length: bool,
    largest_folded: int = 1 << 30,
) -> onnx.ModelProto:
    """With `any_length`, the first axis of each input may differ from its example's."""
    with quietly():
        program = torch.onnx.export(
            _Traced(function, modules).eval(),
            (examples,),
            dynamic_shapes=([{0: Dim.DYNAMIC}] * len(examples),) if any_length else None,
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
        assert program is not None
        onnxscript.optimizer.optimize(program.model, output_size_limit=largest_folded)
    ir.passes.common.ClearMetadataAndDocStringPass()(program.model)  # which hold local paths
    return program.model_proto


@contextmanager
def quietly() -> Iterator[None]:
    """The libraries warn of much that concerns only their own developers."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


def _cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return describe(error).splitlines()[0]
