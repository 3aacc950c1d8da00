"""The four fusions that SFFM's Table 2 compares with selective fusion, on the same maps."""

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.attention.axes import BANDS, FRAMES
from escbench_zoo.attention.selective_fusion import ALL, MAPS, Branches, branch_modules
from escbench_zoo.citations import SFFM

PAIR: Branches = ("time", "frequency")
SPLICED = f"{MAPS} Table 2's size has room for two maps; we take those two."


class AverageStack(nn.Module):
    def __init__(self, branches: nn.ModuleList) -> None:
        super().__init__()
        self.branches = branches

    def forward(self, S: Tensor) -> Tensor:
        return torch.stack([branch(S) for branch in self.branches]).mean(0)


class WeightedStack(nn.Module):
    def __init__(self, branches: nn.ModuleList) -> None:
        super().__init__()
        self.branches = branches
        self.logits = nn.Parameter(torch.zeros(len(branches)))

    def forward(self, S: Tensor) -> Tensor:
        maps = torch.stack([branch(S) for branch in self.branches])
        return (maps * self.logits.softmax(0).view(-1, 1, 1, 1, 1)).sum(0)


class Splice(nn.Module):
    def __init__(self, branches: nn.ModuleList, axis: int) -> None:
        super().__init__()
        self.branches, self.axis = branches, axis

    def forward(self, S: Tensor) -> Tensor:
        return torch.cat([branch(S) for branch in self.branches], dim=self.axis)


@escbench.attention(
    "average-stack", title="average stack", citation=SFFM, choices=f"{MAPS} All three are averaged."
)
def average_stack(shape: escbench.Shape, branches: Branches = ALL) -> nn.Module:
    """The mean of the log-mel and its temporal and spectral maps."""
    return AverageStack(branch_modules(shape, branches))


@escbench.attention(
    "weighted-stack",
    title="weighted stack",
    citation=SFFM,
    choices=f"{MAPS} The weights are learned, and add up to 1.",
)
def weighted_stack(shape: escbench.Shape, branches: Branches = ALL) -> nn.Module:
    """The log-mel and its temporal and spectral maps, added with the same weights for any input."""
    return WeightedStack(branch_modules(shape, branches))


@escbench.attention("horizontal-splice", title="horizontal splice", citation=SFFM, choices=SPLICED)
def horizontal_splice(shape: escbench.Shape, branches: Branches = PAIR) -> nn.Module:
    """The temporal and spectral maps joined along the bands: 60 x 44 becomes 120 x 44."""
    return Splice(branch_modules(shape, branches), BANDS)


@escbench.attention("vertical-splice", title="vertical splice", citation=SFFM, choices=SPLICED)
def vertical_splice(shape: escbench.Shape, branches: Branches = PAIR) -> nn.Module:
    """The temporal and spectral maps joined along the frames: 60 x 44 becomes 60 x 88."""
    return Splice(branch_modules(shape, branches), FRAMES)
