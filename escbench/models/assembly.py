"""Build a model for what its attention puts out, and try the two on an example."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from escbench.accelerate.layout import ChannelsLast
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
    random = torch.Generator().manual_seed(0)
    views = {name: torch.randn(2, *shape, generator=random) for name, shape in shapes.items()}
    x = views.pop(MAIN)
    before = attention.build(shape=shapes[MAIN], views=shapes)
    with _blaming(attention, shapes[MAIN]), torch.no_grad():
        shape = Shape(*before.eval()(x, **{name: views[name] for name in needs[0]}).shape[1:])
    built = model.build(shape=shape, classes=classes, views=shapes, feature=feature)
    if not isinstance(built, nn.Module):
        return _other_classifier(built, model, before)
    module = Attended(before, built, needs)
    with _blaming(model, shape), torch.no_grad():
        logits = module.eval()(x, **views)  # also gives lazy layers their weights
    if (found := tuple(getattr(logits, "shape", ()))) != (len(x), classes):
        raise UserError(
            f"{model.label} must return logits [batch, classes]: {(len(x), classes)} here, "
            f"not {found or type(logits).__name__}."
        )
    layout = ChannelsLast(module)
    with torch.no_grad():
        layout.try_for(lambda: module(x, **views), logits)
    return Network(module, layout)


@contextmanager
def _blaming(choice: Choice, shape: Shape) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError, TypeError, IndexError) as error:
        axes = "Its input is [batch, channels, bands, frames]."
        if shape.channels == shape.bands == 1:
            axes = "A waveform is [batch, 1, 1, samples]; x.flatten(1) makes it [batch, samples]."
        raise UserError(f"{choice.label} cannot take {shape}. {axes} {describe(error)}") from error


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
