"""Multiply-adds of convolutions and matrix products, recurrent and attention layers included."""

from collections.abc import Callable
from math import prod

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

_aten = torch.ops.aten
# Products that torch's counter leaves out, from their operands' shapes, at two FLOPs for each.
_FLOPS = {
    _aten.dot: lambda vector, *_, **__: 2 * prod(vector),
    _aten.vdot: lambda vector, *_, **__: 2 * prod(vector),
    _aten.mv: lambda matrix, *_, **__: 2 * prod(matrix),
    _aten.addmv: lambda bias, matrix, *_, **__: 2 * prod(matrix),
    _aten.addbmm: lambda bias, left, right, *_, **__: 2 * prod(left) * right[-1],
    # nn.Bilinear: for each row and output, a vector times a matrix and then a dot product
    _aten._trilinear: lambda left, weight, right, *_, **__: (
        2 * prod(right) * weight[0] * (weight[1] + 1)
    ),
}


def count_macs(compute: Callable[[], object]) -> int:
    # The counter sees nothing inside fused kernels, so they are turned off.
    switches = [(torch.backends.mkldnn, "enabled"), (torch.backends.cudnn, "enabled")]
    before = [getattr(*switch) for switch in switches]
    fast_attention = torch.backends.mha.get_fastpath_enabled()
    counter = FlopCounterMode(display=False, custom_mapping=_FLOPS)
    try:
        for switch in switches:
            setattr(*switch, False)
        torch.backends.mha.set_fastpath_enabled(False)
        with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), counter:
            compute()
    finally:
        for switch, value in zip(switches, before, strict=True):
            setattr(*switch, value)
        torch.backends.mha.set_fastpath_enabled(fast_attention)
    return counter.get_total_flops() // 2
