"""Multiply-adds of convolutions and matrix products, recurrent and attention layers included."""

from collections.abc import Callable

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


def count_macs(compute: Callable[[], object]) -> int:
    # The counter sees nothing inside fused kernels, so they are turned off.
    switches = [(torch.backends.mkldnn, "enabled"), (torch.backends.cudnn, "enabled")]
    before = [getattr(*switch) for switch in switches]
    fast_attention = torch.backends.mha.get_fastpath_enabled()
    try:
        for switch in switches:
            setattr(*switch, False)
        torch.backends.mha.set_fastpath_enabled(False)
        with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as mode:
            compute()
    finally:
        for switch, value in zip(switches, before, strict=True):
            setattr(*switch, value)
        torch.backends.mha.set_fastpath_enabled(fast_attention)
    return mode.get_total_flops() // 2
