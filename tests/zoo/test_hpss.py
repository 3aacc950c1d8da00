import librosa
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from escbench.data import audio
from escbench_zoo.features._median import running_median
from escbench_zoo.features.gammatone import gammatone
from escbench_zoo.features.hpss import hpss
from escbench_zoo.features.logmel import logmel
from support.sounds import chirp_in_noise, computed


def librosas(levels, kernel=31, margin=2.0):
    parts = librosa.decompose.hpss(10 ** (levels / 20), kernel_size=kernel, margin=margin)
    return librosa.amplitude_to_db(np.stack(parts), amin=1e-4, top_db=None)


@given(
    arrays(
        np.float32,
        array_shapes(min_dims=3, max_dims=3, max_side=20),
        elements=st.sampled_from([-80, 0, 1]) | st.integers(-1000, 1000),
    ),
    st.sampled_from([3, 5, 31]),
)
def test_the_running_median_is_exact_with_ties_and_short_axes(maps, kernel):
    padded = np.pad(maps, [(0, 0), (kernel // 2,) * 2, (0, 0)], "symmetric")
    expected = np.median(sliding_window_view(padded, kernel, axis=1), axis=-1)
    assert_array_equal(running_median(maps, kernel), expected)


@pytest.mark.parametrize("options", [{}, {"margin": 1.0}, {"kernel": 9, "margin": 3.5}])
@pytest.mark.parametrize("base", [logmel(deltas=1), gammatone()], ids=["logmel", "gammatone"])
def test_it_is_librosas(base, options):
    wave = np.concatenate([chirp_in_noise(), np.zeros(9000, np.float32)])
    expected = librosas(computed(base, wave)[0], **options)
    assert_allclose(computed(hpss(base, **options), wave), expected, atol=1e-3)


def test_it_is_librosas_on_real_audio(real_data):
    base = logmel(bands=128, taper="hamming")
    for path in sorted((real_data / "ESC-10").rglob("*.ogg"))[::80]:
        wave = audio.load_audio(path, base.rate)
        assert_allclose(computed(hpss(base), wave), librosas(computed(base, wave)[0]), atol=1e-3)


def test_a_tone_is_harmonic_and_a_click_percussive():
    wave = 0.1 * librosa.tone(1000, sr=22050, duration=2)
    wave[40 * 512] += 5
    levels = computed(logmel(), wave)[0]
    harmonic, percussive = computed(hpss(logmel()), wave)
    tone, click = (levels[:, 20].argmax(), 20), (55, 40)
    assert harmonic[tone] == pytest.approx(levels[tone], abs=0.1)
    assert percussive[click] == pytest.approx(levels[click], abs=0.1)
    assert percussive[tone] < levels[tone] - 40
    assert harmonic[click] < levels[click] - 40


def test_silence_stays_at_the_main_features_floor():
    assert_allclose(hpss(logmel(floor=-60))(torch.zeros(1, 5000)), -60, atol=1e-4)
