"""SFFM's module: temporal and spectral maps (section 3.1), fused selectively (section 3.2)."""

from typing import Literal

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.attention.axes import BANDS, FRAMES, require_bands
from escbench_zoo.citations import SFFM

Branches = tuple[Literal["logmel", "time", "frequency"], ...]
ALL: Branches = ("logmel", "time", "frequency")  # S, E_t, E_f
MAPS = (
    "The temporal and spectral maps are ours: the input weighted by a learned softmax over frames "
    "or over bands, rescaled to a mean of 1."
)


class AxisAttention(nn.Module):
    """S weighted along one axis, by a softmax that is rescaled to a mean of 1."""

    def __init__(self, channels: int, axis: int, width: int = 16) -> None:
        super().__init__()
        self.across = BANDS if axis == FRAMES else FRAMES
        self.score = nn.Sequential(
            nn.Conv1d(channels, width, 5, padding=2), nn.ReLU(), nn.Conv1d(width, 1, 5, padding=2)
        )

    def forward(self, S: Tensor) -> Tensor:
        weights = self.score(S.mean(self.across)).float().softmax(-1)
        return S * (weights * weights.shape[-1]).unsqueeze(self.across)


def branch_modules(shape: escbench.Shape, names: Branches) -> nn.ModuleList:
    """What makes each named map from S."""
    if not names or len(set(names)) < len(names):
        raise escbench.UserError("Name one or more distinct branches, as in branches=logmel+time.")
    if "frequency" in names:
        require_bands(shape)
    axes = {"time": FRAMES, "frequency": BANDS}
    return nn.ModuleList(
        AxisAttention(shape.channels, axes[name]) if name in axes else nn.Identity()
        for name in names
    )


class SelectiveFusion(nn.Module):
    def __init__(self, branches: nn.ModuleList, channels: int, hidden: int = 16) -> None:
        super().__init__()
        self.branches = branches
        self.squeeze = nn.Sequential(nn.Linear(channels, hidden), nn.ReLU())
        self.heads = nn.Linear(hidden, len(branches) * channels)

    def forward(self, S: Tensor) -> Tensor:
        maps = torch.stack([branch(S) for branch in self.branches], dim=1)  # S, E_t, E_f
        gap = maps.sum(1).mean(dim=(2, 3))  # eq. 1
        weights = self.heads(self.squeeze(gap)).float().view(*maps.shape[:3], 1, 1).softmax(1)
        return (maps * weights).flatten(1, 2)  # eq. 2, stacked as in Table 2


@escbench.attention(
    "selective-fusion",
    title="selective fusion",
    citation=SFFM,
    choices=f"{MAPS} The text sums the weighted maps, but Table 2 gives three channels, so they "
    "are stacked. The dense layer's 16 units and its ReLU are ours.",
)
def selective_fusion(shape: escbench.Shape, branches: Branches = ALL) -> nn.Module:
    """The log-mel and its temporal and spectral maps, weighted by a learned softmax and stacked."""
    modules = branch_modules(shape, branches)
    # A softmax over one branch is always 1.
    return SelectiveFusion(modules, shape.channels) if len(modules) > 1 else modules[0]
