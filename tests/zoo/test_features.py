"""The front ends, against librosa and SciPy."""

import os
import subprocess
import sys

import librosa
import numpy as np
import pytest
import scipy.signal
import torch
from numpy.testing import assert_allclose

from escbench import UserError
from escbench.data import feature as feature_module
from escbench.data.feature import extract, silent_frame
from escbench_zoo.features.cst import cst
from escbench_zoo.features.gammatone import erb_centres, gammatone, gammatone_filters
from escbench_zoo.features.hpss import hpss
from escbench_zoo.features.logmel import logmel
from escbench_zoo.features.mfcc import mfcc
from escbench_zoo.features.mfcc_zcr import mfcc_zcr
from escbench_zoo.features.piczak import piczak_logmel
from escbench_zoo.features.scalogram import scalogram
from escbench_zoo.features.stack import stack
from escbench_zoo.features.waveform import waveform
from support.sounds import chirp_in_noise, computed

EVERY = [logmel, gammatone, mfcc, cst, stack, waveform, lambda: hpss(logmel())]


def amplitudes(wave, window=1024, hop=512, taper="hann"):
    return np.abs(librosa.stft(wave, n_fft=window, hop_length=hop, window=taper))


def log_mel(wave, rate=22050, window=1024, hop=512, bands=64, taper="hann", low=0, high=None):
    power = librosa.feature.melspectrogram(
        y=wave, sr=rate, n_fft=window, hop_length=hop, window=taper, n_mels=bands, fmin=low,
        fmax=high,
    )  # fmt: skip
    return librosa.power_to_db(power, amin=1e-8, top_db=None)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rate": 11025, "bands": 60},
        {"bands": 128, "taper": "hamming"},
        {"rate": 16000, "window": 400, "hop": 160, "low": 125, "high": 7500},
    ],
)
def test_logmel_is_librosas(options):
    wave = np.concatenate([chirp_in_noise(), np.zeros(4000, np.float32)])
    assert_allclose(computed(logmel(**options), wave)[0], log_mel(wave, **options), atol=0.01)


def test_logmel_of_amplitudes_is_librosas():
    wave = chirp_in_noise()
    bands = librosa.feature.melspectrogram(S=amplitudes(wave), sr=22050, n_mels=64)
    expected = librosa.amplitude_to_db(bands, amin=1e-4, top_db=None)
    assert_allclose(computed(logmel(amplitude=True), wave)[0], expected, atol=0.01)


@pytest.mark.parametrize("build", [logmel, gammatone, mfcc])
@pytest.mark.parametrize("order", [1, 2])
def test_deltas_are_librosas(build, order):
    channels = computed(build(deltas=2), chirp_in_noise())
    expected = librosa.feature.delta(channels[0], order=order, mode="nearest")
    assert_allclose(channels[order], expected, atol=1e-3)


def test_mfcc_is_librosas():
    wave = chirp_in_noise()
    expected = librosa.feature.mfcc(y=wave, sr=22050, n_fft=1024, hop_length=512)
    assert_allclose(computed(mfcc(), wave)[0], expected, atol=0.01)


@pytest.mark.parametrize("band", [8, 24, 48])
def test_a_gammatone_band_is_the_response_of_scipys_filter(band):
    centre = erb_centres(64, 50, 11025)[band].item()
    taps, _ = scipy.signal.gammatone(centre, "fir", numtaps=4096, fs=22050)
    response = np.abs(np.fft.rfft(taps)) ** 2
    assert_allclose(gammatone_filters(22050, 4096, 64)[band], response, atol=0.01)


def test_a_tone_peaks_in_its_gammatone_band():
    tone = librosa.tone(erb_centres(64, 50, 11025)[30].item(), sr=22050, duration=0.5)
    assert computed(gammatone(), tone)[0].mean(1).argmax() == 30


@pytest.mark.parametrize(
    ("rate", "window", "lowest"),
    [(22050, 1024, 200), (44100, 2048, 200), (16000, 400, 200), (11025, 511, 100), (4000, 256, 50)],
)
def test_cst_is_librosas(rate, window, lowest):
    wave = chirp_in_noise()
    S = amplitudes(wave, window)
    chroma = librosa.feature.chroma_stft(S=S**2, sr=rate, n_fft=window, tuning=0)
    contrast = librosa.feature.spectral_contrast(S=S, sr=rate, n_fft=window, fmin=lowest)
    (rows,) = computed(cst(rate, window), wave)
    assert_allclose(rows[:12], chroma, atol=1e-4)
    assert_allclose(rows[12:19], contrast, atol=0.01, rtol=0.005)  # deep valleys round
    assert_allclose(rows[19:], librosa.feature.tonnetz(chroma=chroma), atol=1e-4)


def test_a_stack_holds_its_parts_rows_in_order():
    wave = chirp_in_noise()
    whole = stack(("mfcc", "logmel", "cst", "gammatone"), mfcc_deltas=2, taper="hamming")
    parts = [
        *computed(mfcc(bands=60, deltas=2, taper="hamming"), wave),
        *computed(logmel(bands=60, taper="hamming"), wave),
        *computed(cst(taper="hamming"), wave),
        *computed(gammatone(bands=60, taper="hamming"), wave),
    ]
    assert computed(whole, wave).shape[:2] == (1, 60 + 60 + 25 + 60)
    assert_allclose(computed(whole, wave)[0], np.concatenate(parts))


@pytest.mark.parametrize("build", [mfcc, cst, stack])
def test_unlike_rows_are_standardised_one_by_one(build):
    segments = build()(torch.from_numpy(chirp_in_noise()).view(2, -1))
    mean, deviation = build().moments(segments)
    standard = ((segments - mean) / deviation).numpy()
    assert_allclose(standard.mean((0, 3)), 0, atol=1e-3)
    assert_allclose(standard.std((0, 3)), 1, atol=1e-3)


@pytest.mark.parametrize("build", EVERY)
def test_batch_mates_do_not_matter(build):
    quiet = torch.from_numpy(chirp_in_noise()) * 1e-3
    together = build()(torch.stack([quiet, quiet.flip(0) * 1e3]))
    assert_allclose(together[0], build()(quiet[None])[0], atol=1e-3)


@pytest.mark.parametrize("length", [40 * 512, 40 * 512 + 1, 55555])
@pytest.mark.parametrize(
    "build",
    [
        *EVERY,
        mfcc_zcr,
        piczak_logmel,
        lambda: logmel(window=511, hop=100, bands=32, deltas=2),
        lambda: mfcc(window=1024, hop=1280, deltas=1),
    ],
)
def test_a_long_clip_gives_the_same_frames_in_blocks(monkeypatch, build, length):
    wave = np.random.default_rng(0).normal(0, 1e-5, length).astype(np.float32)
    wave[:3000], wave[-1500:-1000] = 0, 1e4 * wave[-1500:-1000]  # the clip's peak comes late
    whole = extract(build(), wave)
    monkeypatch.setattr(feature_module, "_BLOCK", 4096)
    monkeypatch.setattr(feature_module, "_SEARCHED", 1000)
    blocked = extract(build(), wave)
    assert blocked.audible == whole.audible
    assert_allclose(blocked.values, whole.values, atol=1e-3)


def test_a_long_clip_gives_nearly_the_same_scalogram_in_blocks(monkeypatch):
    wave = np.random.default_rng(0).normal(0, 0.1, 150_000).astype(np.float32)
    whole = extract(scalogram(high=8000), wave).values
    monkeypatch.setattr(feature_module, "_BLOCK", 4096)
    difference = (extract(scalogram(high=8000), wave).values - whole).abs()
    assert difference.mean() < 0.01
    assert difference.max() < 0.5


@pytest.mark.parametrize("build", [logmel, stack, mfcc_zcr, piczak_logmel])
def test_no_transform_sees_a_long_clip_whole(monkeypatch, build):
    lengths, stft = [], torch.stft
    monkeypatch.setattr(feature_module, "_BLOCK", 20_000)
    monkeypatch.setattr(
        torch, "stft", lambda x, *args, **kw: lengths.append(x.shape[1]) or stft(x, *args, **kw)
    )
    assert len(extract(build(), np.ones(200_000, np.float32)).values) == 1 + 200_000 // 512
    assert max(lengths) < 32_000


def test_librosa_is_loaded_only_for_a_bank_and_needs_no_writable_cache(tmp_path):
    script = (
        "import sys, escbench.cli\n"
        "escbench.cli.main(['list'], standalone_mode=False)\n"
        "from escbench_zoo.features.logmel import logmel\n"
        "assert not {'librosa', 'numba'} & set(sys.modules)\n"
        "assert logmel().filters.shape == (64, 513)"
    )
    # This leaves numba only the folder in NUMBA_CACHE_DIR, which is not set.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    variables = os.environ | nowhere | {"ESCBENCH_CACHE": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=variables, check=True)


def test_a_known_bank_needs_no_librosa(monkeypatch):
    first = logmel(bands=23).filters
    monkeypatch.setitem(sys.modules, "librosa", None)
    assert logmel(bands=23).filters.equal(first)
    monkeypatch.setattr("escbench_zoo.features._banks.version", lambda name: "a later one")
    with pytest.raises(ImportError):
        logmel(bands=23)


@pytest.mark.parametrize("build", EVERY)
def test_silence_and_one_sample_give_finite_frames(build):
    frames = extract(build(), np.ones(1, np.float32)).values
    assert frames.shape[1:] == silent_frame(build()).shape[1:]
    assert frames.isfinite().all()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: logmel(window=64), "fewer bands"),
        (lambda: logmel(high=20000), "0 to 11025 Hz"),
        (lambda: gammatone(low=12000), "0 to 11025 Hz"),
        (lambda: mfcc(bands=13), "1 to 13 coefficients"),
        (lambda: cst(window=64), "at least 111 samples"),
        (lambda: stack(()), "distinct parts"),
        (lambda: stack(("cst", "cst")), "distinct parts"),
        (lambda: hpss(mfcc()), "source=logmel"),
        (lambda: hpss(waveform()), "in decibels"),
        (lambda: hpss(logmel(), kernel=30), "odd kernel"),
        (lambda: hpss(logmel(), margin=0.5), "margin"),
    ],
)
def test_bad_options_name_their_cause(build, message):
    with pytest.raises(UserError, match=message):
        build()
