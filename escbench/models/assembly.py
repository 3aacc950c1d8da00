"""Build a model for what its attention puts out, and try the two on an example."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from escbench.data.feature import Feature, Shape
from escbench.data.views import MAIN
from escbench.errors import UserError, describe
from escbench.models.classifier import Classifier
from escbench.models.estimator import Estimator
from escbench.models.network import Network
from escbench.registry.choice import Choice


class Attended(nn.Module):
    """An attention before a backbone. Each gets the further views that it asked for."""

    def __init__(
        self, attention: nn.Module, backbone: nn.Module, needs: tuple[Sequence[str], Sequence[str]]
    ) -> None:
        super().__init__()
        self.attention, self.backbone, self.needs = attention, backbone, needs

    def attend(self, x: Tensor, **views: Tensor) -> Any:
        return self.attention(x, **{name: views[name] for name in self.needs[0]})

    def forward(self, x: Tensor, **views: Tensor) -> Any:
        x = self.attend(x, **views)
        return self.backbone(x, **{name: views[name] for name in self.needs[1]})


def assemble(
    model: Choice, attention: Choice, shapes: Mapping[str, Shape], feature: Feature, classes: int
) -> Classifier:
    needs = list(attention.trait("needs")), list(model.trait("needs"))
    views = {name: torch.zeros(2, *shape) for name, shape in shapes.items()}
    x = views.pop(MAIN)
    before = attention.build(shape=shapes[MAIN], views=shapes)
    with _blaming(attention, shapes[MAIN]), torch.no_grad():
        shape = Shape(*before.eval()(x, **{name: views[name] for name in needs[0]}).shape[1:])
    built = model.build(shape=shape, classes=classes, views=shapes, feature=feature)
    if not isinstance(built, nn.Module):
        return _other_classifier(built, model, before)
    module = Attended(before, built, needs)
    with _blaming(model, shape):
        logits = _use_channels_last(module, x, views)
    if (found := tuple(getattr(logits, "shape", ()))) != (len(x), classes):
        raise UserError(
            f"{model.label} must return logits [batch, classes]: {(len(x), classes)} here, "
            f"not {found or type(logits).__name__}."
        )
    return Network(module)


@contextmanager
def _blaming(choice: Choice, shape: Shape) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError, TypeError, IndexError) as error:
        raise UserError(f"{choice.label} cannot take {shape}: {describe(error)}") from error


def _other_classifier(built: Any, model: Choice, attention: nn.Module) -> Classifier:
    if not isinstance(attention, nn.Identity):
        raise UserError(f"{model.name} is not a plain network, so it takes no attention.")
    if isinstance(built, Classifier):
        return built
    if hasattr(built, "get_params"):
        return Estimator(built)
    raise UserError(
        f"{model.name} must return a torch module, a scikit-learn classifier or an "
        f"escbench.Classifier, not {type(built).__name__}."
    )


@torch.no_grad()
def _use_channels_last(module: nn.Module, x: Tensor, views: Mapping[str, Tensor]) -> Any:
    """Lay convolutions out channels-last, which is faster, if the module can take that."""
    logits = module.eval()(x, **views)  # also gives lazy layers their weights
    convolutions = [each for each in module.modules() if isinstance(each, nn.Conv2d)]
    if any(map(_crashes_channels_last, convolutions)):
        return logits
    weights = [each.weight for each in convolutions]

    def lay_out(layout: torch.memory_format) -> None:
        for weight in weights:
            weight.data = torch.empty_like(weight, memory_format=layout).copy_(weight)

    lay_out(torch.channels_last)
    try:
        module(x, **views)
    except RuntimeError:  # `x.view(n, -1)` refuses channels-last activations
        lay_out(torch.contiguous_format)
    return logits


def _crashes_channels_last(layer: nn.Conv2d) -> bool:
    """On a CPU, torch 2.13 corrupts memory in the float32 backward pass of such a layer."""
    return layer.kernel_size == (1, 1) and layer.stride != (1, 1) and 1 < layer.in_channels < 16
