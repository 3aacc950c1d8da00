from torch import Tensor, nn

import escbench


class SqueezeExcitation(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(8, channels // 16)
        self.gate = nn.Sequential(
            nn.Flatten(),
            nn.Linear(channels, hidden),
            nn.ReLU(),
            nn.Linear(hidden, channels),
            nn.Sigmoid(),
        )

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1)  # channels innermost, so that the gradients stay in that layout
        sums = x.sum((1, 2), keepdim=True)  # `mean` would copy its gradient
        gates = self.gate(sums / (x.shape[1] * x.shape[2]))
        return (x * gates[:, None, None]).permute(0, 3, 1, 2)


@escbench.attention(
    "squeeze-excitation",
    citation="Hu, Shen and Sun, Squeeze-and-Excitation Networks, CVPR 2018",
    choices="The bottleneck has a sixteenth of the channels, but at least 8.",
)
def squeeze_excitation(shape: escbench.Shape) -> nn.Module:
    """A gate for each channel, from the means of all channels.

    On a one-channel input it is only a gain. A model's `block_attention` puts it in each block.
    """
    return SqueezeExcitation(shape.channels)
