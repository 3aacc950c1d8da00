"""Refuse, before it trains, a network whose score could not be trusted."""

import torch
from torch import Tensor, nn

from escbench.data.views import MAIN
from escbench.errors import UserError, describe
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline
from escbench.training import randomness

_ROUNDING = 1e-3  # of the logits' size


def vet(pipeline: Pipeline, classes: int) -> None:
    with randomness.preserved(torch.device("cpu")):
        randomness.seed_host(0)
        first, second = pipeline.classifier(classes), pipeline.classifier(classes)
        if not (isinstance(first, Network) and isinstance(second, Network)):
            return
        name = pipeline.model.label
        if _learning(first.module) & _learning(second.module):
            raise UserError(
                f"{name} uses the same layers each time it is built, so a fold would inherit "
                "training on its test clips. Create them in the builder, or copy.deepcopy them."
            )
        views = {view: torch.randn(2, *shape) for view, shape in pipeline.shapes.items()}
        try:
            together = _logits(first.module, views)[:1]
            alone = _logits(first.module, {view: x[:1] for view, x in views.items()})
        except (RuntimeError, ValueError, IndexError) as error:
            raise UserError(f"{name} cannot label a single segment: {describe(error)}") from error
    if alone.shape != together.shape:
        raise UserError(f"{name} loses the batch axis of a single segment. Give squeeze() an axis.")
    if (alone - together).norm() > _ROUNDING * together.norm():
        raise UserError(
            f"In evaluation, {name}'s answer depends on the rest of the batch, or on chance. "
            "Look for a missing batch_first=True, or dropout that ignores self.training."
        )


def _learning(module: nn.Module) -> set[int]:
    """The addresses of what training changes."""
    norms = [each for each in module.train().modules() if each.training]
    statistics = [getattr(each, "running_mean", None) for each in norms]
    weights = [each for each in module.parameters() if each.requires_grad]
    return {each.data_ptr() for each in (*weights, *statistics) if each is not None} - {0}


@torch.no_grad()
def _logits(module: nn.Module, views: dict[str, Tensor]) -> Tensor:
    others = {name: x for name, x in views.items() if name != MAIN}
    return module.eval()(views[MAIN], **others)
