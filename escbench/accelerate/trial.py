"""Train on a few examples in plain torch and through a faster path, and compare the two."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from escbench.accelerate import stacks
from escbench.results.settings import Precision
from escbench.training.step import Step, read_rates_from

# Shares of each quantity's size. Rounding alone can tip a ReLU or a maximum, and so move a deep
# network's gradients by several per cent.
_TOLERANCES = {"logits": 5e-3, "statistics": 1e-3, "gradients": 0.25}
_OPTIMIZER_TOLERANCE = 0.01
_NEGLIGIBLE = 0.01  # of the size of all gradients together
_ROUNDINGS = 4  # in 16 bits, a path may also err by this many times as much as plain torch does
_NEVER = 1e-9  # a dropout rate that drops nothing, and yet runs the layer's arithmetic


class Outcome(NamedTuple):
    """Of one forward and backward pass."""

    logits: list[Tensor]
    statistics: list[Tensor]  # the network's buffers afterwards
    gradients: list[Tensor]  # zeros for a weight that has none
    used: set[str]  # the forms that it ran through
    share: float  # of a whole batch


def outcome(step: Step, precision: Precision, forms: Mapping[str, stacks.Form]) -> Outcome:
    with step.rehearsal() as batch:
        for layer in step.network.modules():
            if type(layer) is nn.Dropout and layer.p:
                layer.p = _NEVER
        with stacks.using(forms, step.network) as used:
            with _WithoutDropout():
                streams, loss = step.forward(batch, precision)
            loss.backward()
        return Outcome(
            logits=[each.detach() for each in streams],
            statistics=[x.clone() for x in step.network.module.buffers() if x.is_floating_point()],
            gradients=[torch.zeros_like(x) if x.grad is None else x.grad for x in _weights(step)],
            used=used,
            share=len(batch.targets) / step.sampler.batch,
        )


def errors(found: Outcome, expected: Outcome) -> dict[str, float]:
    return {
        "logits": _error(found.logits, expected.logits),
        "statistics": _error(found.statistics, expected.statistics),
        "gradients": _mean_error(found.gradients, expected.gradients),
    }


def agree(found: Outcome, expected: Outcome, rounding: Mapping[str, float] | None = None) -> bool:
    """`rounding` holds the `errors` that plain torch makes at the precision of `found`."""
    return all(
        error <= _TOLERANCES[name] + (_ROUNDINGS * rounding[name] if rounding else 0)
        for name, error in errors(found, expected).items()
    )


def moves(step: Step, gradients: Sequence[Tensor]) -> list[Tensor]:
    """How a new optimiser of the recipe changes each weight, given these gradients."""
    with step.rehearsal():
        weights = _weights(step)
        optimizer = step.recipe.optimizer(step.network.module)
        rates = [float(group["lr"]) for group in optimizer.param_groups]
        read_rates_from(torch.tensor(rates, device=step.device), optimizer)
        before = [weight.detach().clone() for weight in weights]
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.grad = torch.empty_like(weight).copy_(gradient)  # laid out as autograd would
        optimizer.step()
        return [old.sub_(new.detach()) for old, new in zip(before, weights, strict=True)]


def moves_agree(found: Sequence[Tensor], expected: Sequence[Tensor]) -> bool:
    return _error(found, expected) <= _OPTIMIZER_TOLERANCE


def _weights(step: Step) -> list[nn.Parameter]:
    return [weight for weight in step.network.parameters() if weight.requires_grad]


def _error(found: Sequence[Tensor], expected: Sequence[Tensor]) -> float:
    """The distance between two lists of tensors, as a share of the second one's size."""
    distance = _size(a - b for a, b in zip(found, expected, strict=True))
    return distance / max(_size(expected), 1e-30)


def _mean_error(found: Sequence[Tensor], expected: Sequence[Tensor]) -> float:
    """Each layer has an equal say, unless its gradient is so small that it may be all rounding."""
    floor = max(_NEGLIGIBLE * _size(expected), 1e-30)
    pairs = zip(found, expected, strict=True)
    shares = [_size([a - b]) / (_size([b]) + floor) for a, b in pairs if b.ndim > 1]
    return sum(shares) / max(1, len(shares))


def _size(tensors: Iterable[Tensor]) -> float:
    return float(sum(torch.linalg.vector_norm(each).float() ** 2 for each in tensors)) ** 0.5


class _WithoutDropout(TorchFunctionMode):
    """Which values are dropped depends on their layout in memory, so a trial drops none."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in (nn.functional.dropout, torch.dropout) and args:
            return args[0].clone()
        return function(*args, **kwargs or {})
