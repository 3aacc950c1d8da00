"""A one-dimensional network behind fixed gammatone filters (Abdoli, Cardinal and Koerich, 2019)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

import escbench
from escbench_zoo.features.gammatone import gammatone_bandwidth
from escbench_zoo.models.parts import dense_head, initialise

PAPER = (
    "Abdoli, Cardinal and Koerich, End-to-End Environmental Sound Classification using a 1D "
    "Convolutional Neural Network, Expert Systems with Applications, 2019"
)
FILTERS, TAPS = 64, 512


class GammatoneBank(nn.Module):
    """Fourth-order filters from 100 Hz to 7.6 kHz at a rate of 16 kHz, with a peak gain of 1."""

    responses: Tensor

    def __init__(self) -> None:
        super().__init__()
        # A fit to the centres of the author's filters, which are evenly spaced in ERBs.
        hertz = 8228.83 * torch.exp(-0.05031 * torch.arange(FILTERS, 0, -1))[:, None] - 228.83
        bandwidth = gammatone_bandwidth(hertz)
        t = torch.arange(TAPS) / 16000
        responses = (
            t**3 * torch.exp(-2 * torch.pi * bandwidth * t) * (2 * torch.pi * hertz * t).cos()
        )
        peaks = torch.fft.rfft(responses, 16 * TAPS).abs().amax(1, keepdim=True)
        self.register_buffer("responses", responses / peaks)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:  # the paper's convolution, whose multiply-adds can be counted
            return functional.conv2d(x, self.responses.flip(1)[:, None, None])
        # The same by FFT, three times as fast. What wraps around falls in the part that is cut.
        samples = x.shape[3]
        spectra = torch.fft.rfft(x.float()) * torch.fft.rfft(self.responses, samples)[:, None]
        filtered = torch.fft.irfft(spectra, samples)[..., TAPS - 1 :]
        return filtered.contiguous(memory_format=torch.channels_last)


@escbench.model(
    "gamma-cnn",
    title="Gamma-CNN",
    features="waveform[rate=16000]",
    recipe="gamma-cnn",
    segments=escbench.Segments(frames=16000, vote="majority"),
    citation=PAPER,
    choices="The filters are computed from a fit to the author's, and are not counted as "
    "parameters. Glorot's initialisation is ours, as is the choice of majority voting.",
)
def gamma_cnn(shape: escbench.Shape, classes: int) -> nn.Module:
    """Sixty-four fixed gammatone filters and three convolutions, on 1 s of waveform."""

    def block(inputs: int, outputs: int, length: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, (1, length), (1, 2)), nn.ReLU(), nn.BatchNorm2d(outputs)]

    layers = nn.Sequential(
        *(GammatoneBank(), nn.ReLU(), nn.BatchNorm2d(FILTERS), nn.MaxPool2d((1, 8))),  # 1,936 long
        *(*block(FILTERS, 32, 32), nn.MaxPool2d((1, 8))),  # 119
        *block(32, 64, 16),  # 52
        *block(64, 128, 8),  # 23
    )
    head = dense_head(layers, shape, (128, 64), classes, dropout=0.25)
    return initialise(layers + head, nn.init.xavier_uniform_)


def squared_log_error(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.mse_loss(logits.softmax(1).log1p(), targets.log1p())


@escbench.recipe(
    "gamma-cnn", citation=PAPER, choices="It never stops early: the protocol picks the epoch."
)
def recipe(lr: float = 1.0, batch: int = 100) -> escbench.Recipe:
    """100 epochs of Adadelta on the mean squared logarithmic error, with no augmentation."""
    return escbench.Recipe(
        epochs=100,
        batch=batch,
        optimizer=lambda network: torch.optim.Adadelta(network.parameters(), lr, 0.95, 1e-8),
        loss=squared_log_error,
    )
