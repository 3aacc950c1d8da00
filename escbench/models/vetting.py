"""Refuse, before it trains, a network whose score could not be trusted.

`run` and `check` share these tests. They change the weights, so they are given a spare network.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from escbench.data.feature import Shape
from escbench.errors import UserError, describe
from escbench.models.classifier import Classifier
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline
from escbench.training import randomness

Shapes = Mapping[str, Shape]

_GAINS = (1.0, 1e-4, 3.0)  # of the example segments: a loud one may mask a quiet batch mate
_INFLUENCE = 1e-3  # that batch mates may have, as a share of how much the segments' logits differ
_ROUNDING = 1e-5  # of the logits' size
_WEIGHT_SCALES = [0.3 * 1.2**step for step in range(16)]  # up to 4.6 times the usual size


def vet(pipeline: Pipeline, classes: int) -> None:
    name = pipeline.model.label
    with randomness.preserved(torch.device("cpu")):
        randomness.seed_host(0)
        first, second = pipeline.classifier(classes), pipeline.classifier(classes)
        if _learning(first) & _learning(second):
            raise UserError(
                f"{name} uses the same layers each time it is built, so a fold would inherit "
                "training on its test clips. Create them in the builder, or copy.deepcopy them."
            )
        require_independence(first, pipeline.shapes, name)
        require_logits(second, pipeline.shapes, name)


@torch.no_grad()
def require_independence(classifier: Classifier, shapes: Shapes, name: str) -> None:
    """Every segment of a batch must get the answer that it gets alone, and leave no trace."""
    views = _examples(shapes)
    for network in _networks_that_take(views, classifier):
        _wake(network, _examples(shapes))
        before, together = _sums(network), network.logits(views)
        if changed := sorted(dict(before.items() - _sums(network).items())):
            raise UserError(
                f"In evaluation, {name} changes {changed[0]}, so test clips would enter its "
                "weights. Change it only if self.training."
            )
        alone = torch.cat([_alone(network, views, at, name) for at in range(len(together))])
        allowed = _INFLUENCE * (together - together.mean(0)).norm() + _ROUNDING * together.norm()
        if (alone - together).norm() > allowed:
            raise UserError(
                f"In evaluation, {name}'s answer to a segment depends on the others in its batch, "
                "or on chance. Look for a missing batch_first=True, a mean or maximum over the "
                "batch, or dropout or running statistics that ignore self.training."
            )


@torch.no_grad()
def require_logits(classifier: Classifier, shapes: Shapes, name: str) -> None:
    """Raise if the output stays within 0 to 1 whatever the weights, as only probabilities do."""
    views = _examples(shapes, count=2)
    for network in _networks_that_take(views, classifier):
        outputs = [network.logits(views)]
        for scale in _WEIGHT_SCALES:
            if ((outputs[-1] < 0) | (outputs[-1] > 1.001)).any():
                break
            for weight in _trained(network.module):
                weight.normal_(0, scale / (weight[0].numel() ** 0.5 if weight.ndim > 1 else 1))
            outputs.append(network.logits(views))
        else:
            finite = [each for each in outputs if each.isfinite().all()]
            if len(finite) > len(outputs) / 2 and torch.stack(finite).std(0).any():
                raise UserError(
                    f"{name} returns probabilities, but the loss takes logits. Remove its softmax "
                    "or sigmoid. A log_softmax may stay."
                )


def _examples(shapes: Shapes, count: int = len(_GAINS)) -> dict[str, Tensor]:
    gains = torch.tensor(_GAINS[:count]).view(-1, 1, 1, 1)
    return {view: gains * torch.randn(count, *shape) for view, shape in shapes.items()}


def _networks(classifier: Classifier) -> list[Network]:
    """The classifier itself, or the networks among its attributes."""
    return [each for each in (classifier, *vars(classifier).values()) if isinstance(each, Network)]


def _networks_that_take(views: Mapping[str, Tensor], classifier: Classifier) -> list[Network]:
    """The classifier's networks that accept these views. Any others cannot be tested."""
    networks = []
    for network in _networks(classifier):
        network.assume_standard(views)
        try:
            if network is not classifier:
                network.logits(views)
        except (RuntimeError, ValueError, TypeError, IndexError):
            continue
        networks.append(network)
    return networks


def _wake(network: Network, views: Mapping[str, Tensor]) -> None:
    """Let the input reach the logits, as it will after training.

    In a new network it fades with depth, and stops at a layer whose weights start at zero.
    """
    for weight in _trained(network.module):
        if not weight.any():
            weight.normal_(0, 0.1)
    layers = network.module.train().modules()
    if norms := [layer for layer in layers if isinstance(layer, _BatchNorm) and layer.training]:
        network.module.eval()
        for norm in norms:
            norm.train().momentum = 1.0
        network.standardised(views)


def _alone(network: Network, views: Mapping[str, Tensor], at: int, name: str) -> Tensor:
    try:
        logits = network.logits({view: x[at : at + 1] for view, x in views.items()})
    except (RuntimeError, ValueError, IndexError) as error:
        raise UserError(f"{name} cannot label a single segment: {describe(error)}") from error
    if logits.ndim != 2 or len(logits) != 1:
        raise UserError(f"{name} loses the batch axis of a single segment. Give squeeze() an axis.")
    return logits


def _learning(classifier: Classifier) -> set[int]:
    """The addresses of what training changes."""
    modules = [network.module for network in _networks(classifier)]
    layers = [layer for module in modules for layer in module.train().modules() if layer.training]
    statistics = [getattr(layer, "running_mean", None) for layer in layers]
    weights = [weight for module in modules for weight in _trained(module)]
    tensors = [each for each in (*weights, *statistics) if each is not None]
    return {each.data_ptr() for each in tensors if not nn.parameter.is_lazy(each)} - {0}


def _trained(module: nn.Module) -> list[nn.Parameter]:
    return [x for x in module.parameters() if x.requires_grad and not nn.parameter.is_lazy(x)]


def _sums(network: Network) -> dict[str, str]:
    """The sum of each weight and buffer, to notice a change. As text, so that NaN equals NaN."""
    named = (*network.module.named_parameters(), *network.module.named_buffers())
    return {key: str(x.sum().item()) for key, x in named if not nn.parameter.is_lazy(x)}
