"""Lay convolutions' weights out channels-last, which makes their activations so too."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import torch
from torch import Tensor, nn

_ROUNDING = 1e-3  # of the logits' size


class ChannelsLast:
    """A switch between that layout and the one that the network was built with."""

    def __init__(self, network: nn.Module) -> None:
        layers = [each for each in network.modules() if isinstance(each, nn.Conv2d)]
        weights = (each._parameters.get("weight") for each in layers)  # None if parametrised
        self._built_strides = {
            weight: weight.stride()
            for weight in weights
            if weight is not None and not nn.parameter.is_lazy(weight)
        }
        self._is_safe = not any(map(_crashes, layers))
        self.is_on = False

    def try_for(self, predict: Callable[[], Tensor], expected: Tensor) -> None:
        """Switch it on if `predict` then still gives the `expected` logits."""
        if not self._is_safe:
            return
        self.switch(True)
        with suppress(RuntimeError):  # `x.view(n, -1)` refuses channels-last activations
            if (predict() - expected).norm() <= _ROUNDING * expected.norm():
                return
        self.switch(False)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        was_on = self.is_on
        self.switch(False)
        yield
        self.switch(was_on)

    @torch.no_grad()
    def switch(self, on: bool) -> None:
        if on == self.is_on:
            return
        for weight, strides in self._built_strides.items():
            if on:
                room = torch.empty_like(weight, memory_format=torch.channels_last)
            else:
                room = weight.new_empty_strided(weight.shape, strides)
            weight.data = room.copy_(weight)
        self.is_on = on and bool(self._built_strides)


def _crashes(layer: nn.Conv2d) -> bool:
    """On a CPU, torch 2.13 corrupts memory in the float32 backward pass of such a layer."""
    return layer.kernel_size == (1, 1) and layer.stride != (1, 1) and 1 < layer.in_channels < 16
