"""The built-in conditions do what their options state."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import escbench
from escbench.evaluation.conditions import Corruption
from escbench.registry.discovery import Registry
from support.datasets import noise, write_clip

REGISTRY = Registry()
RATE = 16000


def corrupt(text, waveform, clip="a"):
    return Corruption(REGISTRY.choose("condition", text))(waveform, RATE, clip)


def decibels(a, b):
    return 10 * np.log10(np.sum(np.square(a, dtype=float)) / np.sum(np.square(b, dtype=float)))


def band(waveform, low, high):
    hertz = np.fft.rfftfreq(len(waveform), 1 / RATE)
    return np.abs(np.fft.rfft(waveform))[(hertz >= low) & (hertz < high)]


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    write_clip(folder / "short.wav", noise(1, 0.02))
    write_clip(folder / "deep" / "fading.flac", noise(2, 2) * np.linspace(1, 0, 16000) ** 3)
    write_clip(folder / "silent.wav", np.zeros(100))
    return folder


@pytest.mark.parametrize("text", ["noise[", "noise[colour=pink,", "background[folder={},"])
@given(st.integers(-20, 60), st.integers(1, 9000), st.integers(0, 9000), st.integers(0, 9000))
def test_the_snr_is_that_of_the_sound_and_padding_stays_silent(
    street, text, snr, length, before, after
):
    sound = np.sign(noise(length, length / RATE, RATE) + 1e-6) * np.linspace(0.5, 0.01, length)
    clip = np.pad(sound, (before, after)).astype(np.float32)
    added = corrupt(f"{text.format(street)}snr={snr}]", clip, str(before)) - clip
    assert decibels(sound, added[before : before + length]) == pytest.approx(snr, abs=0.01)
    assert not added[:before].any()
    assert not added[before + length :].any()


@pytest.mark.parametrize(("colour", "rise"), [("white", 9.03), ("pink", 0)])
def test_the_colour_sets_the_power_of_each_octave(colour, rise):
    clip = np.full(10 * RATE, 0.1, np.float32)
    added = corrupt(f"noise[colour={colour}]", clip) - clip
    assert decibels(band(added, 2000, 4000), band(added, 250, 500)) == pytest.approx(rise, abs=0.3)


def test_a_clip_gets_its_own_noise_and_the_same_one_at_every_snr():
    clip = noise(0, 1, RATE)
    loud, soft, other = (
        corrupt(f"noise[snr={snr}]", clip, id) - clip for snr, id in [(0, "a"), (20, "a"), (0, "b")]
    )
    assert loud == pytest.approx(10 * soft, abs=1e-6)
    assert abs(np.corrcoef(loud, other)[0, 1]) < 0.05


def test_resampling_removes_only_what_is_above_half_the_rate():
    clip = noise(0, 1.0001, RATE)
    clip *= np.hanning(len(clip)).astype(np.float32)
    lower = corrupt("resample[rate=4000]", clip)
    assert len(lower) == len(clip)
    assert decibels(band(lower - clip, 0, 1700), band(clip, 0, 1700)) < -40
    assert decibels(band(lower, 2000, 8000), band(clip, 2000, 8000)) < -60
    assert np.array_equal(corrupt("resample[rate=48000]", clip), clip)


def test_clipping_flattens_the_peaks_and_keeps_the_energy():
    ramp = np.linspace(-0.5, 0.5, 1001, dtype=np.float32)
    clipped = corrupt("clipping[decibels=20]", ramp)
    assert np.mean(np.abs(clipped) == clipped.max()) == pytest.approx(0.9, abs=0.005)
    assert decibels(clipped, ramp) == pytest.approx(0, abs=0.001)


def test_reverberation_has_the_stated_decay_and_direct_sound():
    click = np.pad(np.float32([0.5]), (0, RATE))
    heard = corrupt("reverb[seconds=0.5,direct=-6]", click)
    assert decibels(heard[:1], heard[1:]) == pytest.approx(-6, abs=0.01)
    assert decibels(heard[1:2001], heard[4001:6001]) == pytest.approx(30, abs=1)
    assert decibels(heard, click) == pytest.approx(0, abs=0.001)


def test_each_passes_the_contract(street):
    names = {each.name for each in REGISTRY.components("condition")} - {"background"}
    findings = escbench.check(*names, f"background[folder={street}]")
    assert [each for each in findings if each.problem] == []
    assert len(findings) >= 2 * 5


def test_a_condition_that_ignores_its_generator_fails_the_contract():
    @escbench.condition("careless")
    def careless():
        return lambda waveform, rate, random: waveform + np.random.default_rng().random()

    problems = [
        each.clause for each in escbench.check("careless", plugins=careless) if each.problem
    ]
    assert problems == ["determinism"]
