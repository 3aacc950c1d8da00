import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from escbench_zoo.augment import vocoder
from escbench_zoo.augment.variants import ByClass, Chain, Compress, Delay, Noise, Pitch, Stretch

RATE = 8000
EVERY_KIND = [
    Stretch(0.7, 1.3),
    Pitch(-4, 6),
    Delay(0, 1),
    Noise(0, 20),
    Noise(10, slope=1),
    Compress(),
    Chain([Pitch(-2, 2), Stretch(0.8, 1.2), Delay(0, 1), Noise(20)]),
]


def tone(hertz=440, seconds=1.0, rate=RATE):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate).astype(np.float32)


def copy(variant, audio, rate=RATE, label="dog", seed=0):
    return variant(audio, rate, label, np.random.default_rng(seed))


def pitch_of(audio):
    return np.abs(np.fft.rfft(audio)).argmax() * RATE / len(audio)


def level(audio):
    return 10 * np.log10(np.mean(np.square(audio)))


@pytest.mark.parametrize(
    ("variant", "seconds", "hertz"),
    [
        (Stretch(1.25), 0.8, 440),
        (Stretch(0.5), 2, 440),
        (Pitch(12), 1, 880),
        (Pitch(-3.5), 1, 359.5),
        (Chain([Pitch(7), Stretch(0.8)]), 1.25, 659.3),
        (Chain([Pitch(12), Stretch(2)]), 0.5, 880),
    ],
)
def test_speed_and_pitch_change_independently(variant, seconds, hertz):
    changed = copy(variant, tone())
    assert len(changed) == seconds * RATE
    assert pitch_of(changed) == pytest.approx(hertz, abs=1.5)
    assert level(changed) == pytest.approx(level(tone()), abs=2)


def test_a_stretch_moves_an_event_in_proportion():
    audio = np.concatenate([np.zeros(RATE, np.float32), tone(seconds=0.2), np.zeros(RATE, "f4")])
    energy = np.square(copy(Stretch(0.8), audio))
    centre = np.average(np.arange(len(energy)), weights=energy) / RATE
    assert centre == pytest.approx(1.1 / 0.8, abs=0.03)


def test_pitch_and_stretch_take_one_pass(monkeypatch):
    speeds, vocode = [], vocoder._vocode
    monkeypatch.setattr(vocoder, "_vocode", lambda x, s, w: speeds.append(s) or vocode(x, s, w))
    copy(Chain([Delay(0.1), Pitch(12), Stretch(1.5), Noise(20)]), tone())
    assert speeds == [0.75]


@pytest.mark.parametrize("frames", [2, 5, 40])
def test_the_vocoders_synthesis_is_torchs(frames):
    spectrum = torch.fft.rfft(torch.randn(frames, 256, generator=torch.Generator().manual_seed(0)))
    length, taper = 64 * frames - 7, torch.hann_window(256)
    expected = torch.istft(spectrum.T, 256, 64, window=taper, length=length)
    torch.testing.assert_close(vocoder._synthesis(spectrum, 256, length), expected)


def test_a_clips_copies_share_one_analysis_and_no_other_clip_gets_it(monkeypatch):
    analysed, analyse = [], vocoder._analyse
    monkeypatch.setattr(vocoder, "_analyse", lambda x, w: analysed.append(w) or analyse(x, w))
    audio = tone(311)
    first, _, again = (copy(each, audio) for each in (Stretch(0.8), Pitch(2), Stretch(0.8)))
    assert (len(analysed), first.tolist()) == (1, again.tolist())
    audio[:] = tone(900)
    assert pitch_of(copy(Stretch(0.8), audio)) == pytest.approx(900, rel=0.02)


def test_a_delay_loses_nothing():
    assert copy(Delay(0.25), tone()).tolist() == [0] * 2000 + tone().tolist()


@pytest.mark.parametrize(("slope", "decibels_an_octave"), [(0, 3), (1, 0), (2, -3)])
def test_noise_has_its_level_and_colour_and_spares_padding(slope, decibels_an_octave):
    audio = np.pad(tone(seconds=4)[1:], 1000)
    noise = copy(Noise(12, slope=slope), audio) - audio
    assert not noise[:1000].any() and not noise[-1000:].any()
    assert level(audio) - level(noise) == pytest.approx(12, abs=0.01)
    power = np.abs(np.fft.rfft(noise)) ** 2
    rise = 10 * np.log10(power[4000:8000].sum() / power[2000:4000].sum())
    assert rise == pytest.approx(decibels_an_octave, abs=0.5)


def test_compression_shrinks_the_top_of_the_range():
    steps = np.concatenate([tone(400) * 10 ** (decibels / 20) for decibels in (0, -20, -50)])
    compressed = copy(Compress(ratio=4, depth=30), steps).reshape(3, RATE)
    levels = [level(each[1000:-1000]) - level(tone(400)) for each in compressed]
    assert levels == pytest.approx([0, -5, -27.5], abs=0.1)


def test_compression_does_not_overshoot_at_a_sudden_sound():
    audio = np.concatenate([tone(400, 0.505) / 100, tone(400)])
    assert np.abs(copy(Compress(), audio)).max() < 1.1


def test_only_the_named_classes_change():
    variant = ByClass({"dog": Stretch(2)})
    assert len(copy(variant, tone(), label="dog")) == RATE / 2
    assert np.array_equal(copy(variant, tone(), label="rain"), tone())


def test_views_at_different_rates_get_the_same_copy():
    variant = Chain([Noise(20), Stretch(0.7, 1.3), Delay(0, 1)])
    low, high = (len(copy(variant, tone(rate=rate), rate)) / rate for rate in (8000, 22050))
    assert low == pytest.approx(high, abs=1e-3)


@given(st.sampled_from(EVERY_KIND), st.integers(1, 3000), st.booleans(), st.integers(0, 99))
def test_any_clip_gives_finite_repeatable_audio(variant, samples, silent, seed):
    audio = np.random.default_rng(1).uniform(-1, 1, samples).astype(np.float32) * (not silent)
    changed = copy(variant, audio, seed=seed)
    assert changed.dtype == np.float32 and len(changed) and np.isfinite(changed).all()
    assert np.array_equal(changed, copy(variant, audio, seed=seed))
    assert not (silent and changed.any())
