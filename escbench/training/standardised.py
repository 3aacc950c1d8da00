"""A network together with the statistics of its training folds."""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from escbench.data.views import MAIN, WAVEFORM
from escbench.training.examples import Examples

_CONSTANT = 1e-8  # an input that deviates less is left unscaled


class Standardised(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def calibrate(self, train: Examples) -> None:
        for name, segments in train.sample().items():
            mean, deviation = train.views[name].feature.moments(segments)
            self.register_buffer(f"{name}_mean", mean)
            self.register_buffer(f"{name}_scale", deviation.where(deviation > _CONSTANT, 1.0))

    def assume_standard(self, views: Iterable[str]) -> None:
        for name in views:
            self.register_buffer(f"{name}_mean", torch.zeros(()))
            self.register_buffer(f"{name}_scale", torch.ones(()))

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, value in state.items():
            if "." not in name:
                self.register_buffer(name, value.clone())
        self.load_state_dict(state)

    def mean(self, view: str) -> Tensor:
        return self.get_buffer(f"{view}_mean")

    def inputs(self, views: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """What the module is given."""
        standard = {}
        for name, x in views.items():
            if name == WAVEFORM:
                continue
            mean, scale = self.mean(name), self.get_buffer(f"{name}_scale")
            standard[name] = ((x.to(mean.device) - mean) / scale).contiguous()
        return standard

    def forward(self, views: Mapping[str, Tensor]) -> Any:
        inputs = self.inputs(views)
        return self.module(inputs.pop(MAIN), **inputs)
