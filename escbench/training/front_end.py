"""Keep a front end that lies inside a network in float32, while the rest trains in 16 bits.

A network is tested in float32. In 16 bits the rounding of a Fourier transform buries the quiet
bands, by tens of dB after the logarithm, so it would train on other spectra than it is tested on.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

# What autocast rounds to 16 bits, by the name of the torch function.
_PRODUCTS = frozenset(
    {"conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "linear", "einsum"}
    | {"matmul", "__matmul__", "__rmatmul__", "mm", "bmm", "mv", "addmm", "baddbmm", "tensordot"}
)
_LOGARITHMS = frozenset(
    name + end for name in ("log", "log2", "log10", "log1p") for end in ("", "_")
)
_MOST_BEFORE_A_LOGARITHM = 4  # pre-emphasis, a real and an imaginary part, and a filter bank


class InnerFrontEnd(TorchFunctionMode):
    """Inside, two kinds of convolution and matrix product are computed in float32.

    Fixed ones have no gradient, so no trained weight has touched them. Leading ones are the first
    few of the network, if a logarithm follows them. One forward pass finds how many those are.
    """

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device = device
        self._products = self._leading = 0
        self._has_fixed = False

    @property
    def found(self) -> bool:
        return self._has_fixed or self._leading > 0

    def __enter__(self) -> Any:
        self._products = 0
        return super().__enter__()

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        if name in _LOGARITHMS and 0 < self._products - self._leading <= _MOST_BEFORE_A_LOGARITHM:
            self._leading = self._products
        if name not in _PRODUCTS:
            return function(*args, **kwargs)
        self._products += 1
        operands = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        fixed = not any(each.requires_grad for each in operands)
        self._has_fixed |= fixed
        if not (fixed or self._products <= self._leading):
            return function(*args, **kwargs)
        args, kwargs = tree_map_only(Tensor, _widened, (args, kwargs))
        with torch.autocast(self._device.type, enabled=False):
            return function(*args, **kwargs)


def _widened(x: Tensor) -> Tensor:
    return x.float() if x.dtype in (torch.bfloat16, torch.float16) else x
