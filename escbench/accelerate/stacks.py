"""Run the layers of a network's `nn.Sequential`s through faster forms, wherever one fits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from torch import Tensor, nn
from torch.nn.modules import module as torch_module

# Given the layers still to run and their input, a form returns its output and how many layers it
# stood in for, or None if it does not fit. A layer that is not as torch made it is given as None.
Form = Callable[[Sequence[Any], Tensor], tuple[Tensor, int] | None]


@contextmanager
def using(forms: Mapping[str, Form], network: nn.Module) -> Iterator[set[str]]:
    """Inside, the network trains through these forms. Yields the names of those used so far."""
    used: set[str] = set()
    stacks = [each for each in network.modules() if forms and type(each) is nn.Sequential]
    forwards = {stack: partial(_forward, stack, forms, used) for stack in stacks}
    for stack, forward in forwards.items():
        vars(stack).setdefault("forward", forward)  # a `forward` of the user's own stays
    try:
        yield used
    finally:
        for stack, forward in forwards.items():
            if vars(stack).get("forward") is forward:
                del vars(stack)["forward"]


def _forward(stack: nn.Sequential, forms: Mapping[str, Form], used: set[str], x: Any) -> Any:
    """Layers are looked at in every call, since they may be hooked or replaced while training."""
    layers, at = list(stack), 0
    plain = [layer if _is_plain(layer) else None for layer in layers]
    while at < len(layers):
        for name, form in forms.items():
            if plain[at] is not None and type(x) is Tensor and (done := form(plain[at:], x)):
                used.add(name)
                break
        else:
            done = layers[at](x), 1
        x, at = done[0], at + done[1]
    return x


def _is_plain(layer: nn.Module) -> bool:
    """Whether it is training, and calling it runs its class's `forward` and nothing else."""
    hooks = (
        layer._forward_hooks,
        layer._forward_pre_hooks,
        layer._backward_hooks,
        layer._backward_pre_hooks,
    )
    watched = any(hooks) or torch_module._has_any_global_hook()
    return layer.training and not watched and "forward" not in vars(layer)
