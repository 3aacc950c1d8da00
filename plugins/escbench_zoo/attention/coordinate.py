import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.attention.axes import BANDS, FRAMES


class CoordinateAttention(nn.Module):
    """Its 1x1 convolutions are written as linear layers over the channels of each position."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(8, channels // 32)
        self.shared = nn.Sequential(
            nn.Linear(channels, hidden, bias=False), nn.BatchNorm1d(hidden), nn.Hardswish()
        )
        self.band_gate = nn.Sequential(nn.Linear(hidden, channels), nn.Sigmoid())
        self.frame_gate = nn.Sequential(nn.Linear(hidden, channels), nn.Sigmoid())

    def forward(self, x: Tensor) -> Tensor:
        z = torch.cat([x.mean(FRAMES).mT, x.mean(BANDS).mT], dim=1)  # [bands + frames, channels]
        f = self.shared(z.flatten(0, 1)).unflatten(0, z.shape[:2])
        bands, frames = f.split(x.shape[2:], dim=1)
        g_bands, g_frames = self.band_gate(bands).mT, self.frame_gate(frames).mT
        return x * g_bands.unsqueeze(FRAMES) * g_frames.unsqueeze(BANDS)


@escbench.attention(
    "coordinate",
    title="coordinate attention",
    citation="Hou, Zhou and Feng, Coordinate Attention for Efficient Mobile Network Design, "
    "CVPR 2021",
    choices="The bottleneck has a thirty-second of the channels, but at least 8.",
)
def coordinate(shape: escbench.Shape) -> nn.Module:
    """A gate for each band and one for each frame, in every channel.

    A model's `block_attention` puts it in each block instead.
    """
    return CoordinateAttention(shape.channels)
