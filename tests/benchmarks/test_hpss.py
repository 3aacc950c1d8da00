"""HPSS of ESC-10's 400 spectrograms at TFCNN's settings, beside librosa's."""

import librosa
import pytest
import torch

from escbench.data import audio
from escbench_zoo.features.hpss import separate
from escbench_zoo.features.logmel import logmel


@pytest.fixture(scope="module")
def spectrograms(real_data):
    feature = logmel(bands=128, taper="hamming", amplitude=True, floor=-90)
    paths = sorted((real_data / "ESC-10").rglob("*.ogg"))
    return [
        feature(torch.from_numpy(audio.load_audio(path, feature.rate))[None])[0] for path in paths
    ]


def timed(benchmark, split, inputs):
    split(inputs[0])  # imports and compiles
    assert len(benchmark.pedantic(lambda: [split(each) for each in inputs], rounds=1)) == 400


def test_escbench(benchmark, spectrograms):
    timed(benchmark, lambda levels: separate(levels, kernel=31, margin=2), spectrograms)


def test_librosa(benchmark, spectrograms):
    amplitudes = [(10 ** (levels[0] / 20)).numpy() for levels in spectrograms]
    timed(benchmark, lambda S: librosa.decompose.hpss(S, kernel_size=31, margin=2), amplitudes)
