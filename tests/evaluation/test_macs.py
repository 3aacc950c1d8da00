import pytest
import torch
from torch import nn

from escbench.evaluation.macs import count_macs
from escbench.training.devices import choose_precision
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


def test_bf16_is_chosen_only_with_the_instructions(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True, "avx512_f": True})
    assert choose_precision("auto", torch.device("cpu")) == "float32"
