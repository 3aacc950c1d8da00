import pytest
import torch
from torch import nn

from escbench.evaluation.macs import count_macs
from support.training import train

STEPS, WIDTH, HIDDEN = 7, 8, 12
RECURRENT = STEPS * HIDDEN * (WIDTH + HIDDEN)
ATTENTION = 4 * STEPS * WIDTH**2 + 2 * STEPS**2 * WIDTH


@pytest.mark.parametrize(
    ("layer", "by_hand"),
    [
        (nn.Linear(WIDTH, HIDDEN), STEPS * WIDTH * HIDDEN),
        (nn.Conv1d(STEPS, 5, 3), 5 * STEPS * 3 * (WIDTH - 2)),
        (nn.GRU(WIDTH, HIDDEN, batch_first=True, bidirectional=True), 2 * 3 * RECURRENT),
        (nn.LSTM(WIDTH, HIDDEN, batch_first=True), 4 * RECURRENT),
        (
            nn.TransformerEncoderLayer(WIDTH, 2, HIDDEN, batch_first=True),
            ATTENTION + 2 * STEPS * WIDTH * HIDDEN,
        ),
    ],
)
def test_counts_equal_those_by_hand(layer, by_hand):
    assert count_macs(lambda: layer.eval()(torch.zeros(1, STEPS, WIDTH))) == by_hand
    assert torch.backends.mkldnn.enabled


def test_a_run_counts_all_of_a_clips_segments():
    segments = 5  # two seconds are 63 frames, cut into 24 at a hop of 12
    assert train(epochs=1).macs == segments * (16 * 24 * 9 * 16 + 128 * 6)


@pytest.mark.parametrize(
    ("compute", "by_hand"),
    [
        (lambda x: nn.Bilinear(16, 4, 5)(x, x[:, :4]), 10 * 5 * (16 * 4 + 4)),
        (lambda x: nn.Bilinear(16, 16, 5)(x.view(2, 5, 16), x.view(2, 5, 16)), 13_600),
        (lambda x: x @ x[0], 160),
        (lambda x: x[:, 0] @ x, 160),
        (lambda x: x.view(2, 5, 16) @ x[0], 160),
        (lambda x: torch.addmv(x[:, 0], x, x[0]), 160),
        (lambda x: x[0] @ x[1], 16),
        (lambda x: torch.addbmm(x[:5, :3], x.view(2, 5, 16), torch.ones(2, 16, 3)), 480),
    ],
)
def test_bilinear_and_vector_products_count(compute, by_hand):
    assert count_macs(lambda: compute(torch.ones(10, 16))) == by_hand
