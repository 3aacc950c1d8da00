from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr

from escbench import UserError
from escbench.data import audio
from escbench.data.decoding import decoders
from support.datasets import RATE, noise, write_clip

TONE = (0.5 * np.sin(2 * np.pi * 220 * np.arange(2 * RATE) / RATE)).astype(np.float32)


@pytest.mark.parametrize(
    ("container", "encoding", "error"),
    [
        ("WAV", "PCM_U8", 0.01),
        ("WAV", "PCM_16", 1e-4),
        ("WAV", "PCM_24", 1e-6),
        ("WAV", "PCM_32", 1e-6),
        ("WAV", "FLOAT", 0),
        ("WAVEX", "PCM_24", 1e-6),
        ("WAV", "IMA_ADPCM", 0.02),
        ("WAV", "MS_ADPCM", 0.02),
        ("WAV", "GSM610", 0.05),
        ("FLAC", "PCM_16", 1e-4),
        ("OGG", "VORBIS", 0.02),
        ("OGG", "OPUS", 0.02),
        ("AIFF", "PCM_16", 1e-4),
        ("CAF", "PCM_16", 1e-4),
        ("MP3", "MPEG_LAYER_III", 0.02),
    ],
)
def test_content_decides_the_format(tmp_path, container, encoding, error):
    path = write_clip(tmp_path / "a.wav", TONE, format=container, subtype=encoding)
    wave = audio.load_audio(path, RATE, 2)
    assert wave.dtype == np.float32
    assert np.abs(wave - TONE).mean() <= error


def test_channels_are_averaged_then_resampled(tmp_path):
    path = write_clip(tmp_path / "a.wav", np.stack([TONE, 0 * TONE], 1), subtype="FLOAT")
    expected = soxr.resample(TONE / 2, RATE, 22050, "HQ")
    np.testing.assert_allclose(audio.load_audio(path, 22050), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["a.wav", "a.ogg", "a.mp3"])
def test_reading_in_blocks_changes_nothing(tmp_path, monkeypatch, name):
    path = write_clip(tmp_path / name, TONE)
    whole = audio.load_audio(path, 11025)
    monkeypatch.setattr(decoders, "_BLOCK", 1000)
    np.testing.assert_allclose(audio.load_audio(path, 11025), whole, atol=1e-6)


def test_length_is_kept_cut_or_padded(tmp_path):
    path = write_clip(tmp_path / "a.wav", TONE, subtype="FLOAT")
    np.testing.assert_array_equal(audio.load_audio(path, RATE), TONE)
    np.testing.assert_array_equal(audio.load_audio(path, RATE, 1), TONE[:RATE])
    np.testing.assert_array_equal(audio.load_audio(path, RATE, 3), np.pad(TONE, (0, RATE)))
    assert len(audio.load_audio(write_clip(tmp_path / "b.wav", TONE[:1], 96000), RATE)) == 1


@pytest.mark.parametrize("container", ["WAV", "AIFF", "RF64", "W64", "OGG", "MP3", "FLAC"])
def test_half_a_file_is_refused(tmp_path, container):
    path = write_clip(tmp_path / "half", noise(0, seconds=8), format=container)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match=r"half is (truncated|unreadable)"):
        audio.load_audio(path, RATE)


def test_a_wav_written_to_a_pipe_is_not_truncated(tmp_path):
    path = write_clip(tmp_path / "a.wav", TONE)
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    path.write_bytes(content)
    assert len(audio.load_audio(path, RATE)) == len(TONE)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.wav", None, "a.wav is missing"),
        ("a.wav", b"", "a.wav is empty"),
        ("a.wav", b"not audio at all", "a.wav is unreadable"),
        ("a.m4a", b"\0\0\0 ftypM4A " + bytes(64), "a.m4a is unreadable.*ffmpeg"),
        ("a.wav", TONE[:0], "a.wav is empty"),
        ("a.wav", np.append(TONE, np.nan), "a.wav holds non-finite"),
    ],
    ids=["missing", "no bytes", "text", "aac", "no samples", "nan"],
)
def test_bad_files_are_named(tmp_path, name, content, message):
    if isinstance(content, bytes):
        (tmp_path / name).write_bytes(content)
    elif content is not None:
        write_clip(tmp_path / name, content, subtype="FLOAT")
    with pytest.raises(UserError, match=message):
        audio.load_audio(tmp_path / name, RATE)


def test_length_limit(tmp_path):
    path = write_clip(tmp_path / "a.wav", np.zeros(audio.MAX_HOURS * 3600 + 1), rate=1)
    with pytest.raises(UserError, match="limit of 6 hours"):
        audio.load_audio(path, 44100)


def test_rate_limit(tmp_path):
    with pytest.raises(UserError, match="claims a rate of 900,000,000 Hz"):
        audio.load_audio(write_clip(tmp_path / "a.wav", TONE, rate=900_000_000), RATE, 5)


def test_threads_agree(tmp_path):
    paths = [write_clip(tmp_path / f"{number}.ogg") for number in range(8)] * 4
    with ThreadPoolExecutor(8) as pool:
        for path, wave in zip(
            paths, pool.map(lambda p: audio.load_audio(p, 16000), paths), strict=True
        ):
            np.testing.assert_array_equal(wave, audio.load_audio(path, 16000))


def test_every_original_decodes(real_data):
    paths = sorted((real_data / "originals").rglob("*.wav"))
    assert len(paths) == 15
    for path in paths:
        wave = audio.load_audio(path, 22050)
        assert wave.any()
        assert len(wave) == pytest.approx(soundfile.info(path).duration * 22050, abs=1)


@pytest.mark.parametrize("rate", [44100, 22050])
def test_the_editions_of_esc_agree(real_data, rate):
    for name in ["1-100032-A-0", "3-157695-A-0", "4-182613-A-11"]:
        wav = real_data / "originals" / "esc50" / f"{name}.wav"
        [ogg] = (real_data / "ESC-10").glob(f"*/{name.rpartition('-')[0]}.ogg")
        np.testing.assert_allclose(
            audio.load_audio(ogg, rate, 5), audio.load_audio(wav, rate, 5), atol=2**-15
        )


@pytest.mark.parametrize(("rate", "seconds"), [(RATE, None), (11025, None), (11025, 0.5)])
def test_a_cut_equals_a_file_of_its_samples(tmp_path, monkeypatch, rate, seconds):
    monkeypatch.setattr(decoders, "_BLOCK", 1500)
    wave = noise(0, seconds=4)
    times = np.sort(np.random.default_rng(0).uniform(0, 4, (12, 2)))
    spans = sorted([*map(tuple, times), (0, 4), (2, None)], key=lambda span: span[0])
    found = audio.cuts(write_clip(tmp_path / "a.wav", wave, subtype="FLOAT"), rate, spans, seconds)
    for (start, end), cut in zip(spans, found, strict=True):
        samples = wave[round(start * RATE) : end and round(end * RATE)]
        alone = write_clip(tmp_path / "cut.wav", samples, subtype="FLOAT")
        np.testing.assert_array_equal(cut, audio.load_audio(alone, rate, seconds))
        cut[:] = 0  # which must not reach the next cut


@pytest.mark.parametrize("span", [(1, 2.1), (2, None), (3, 4)])
def test_a_span_beyond_the_end_is_named(tmp_path, span):
    path = write_clip(tmp_path / "a.wav", TONE)
    assert len(next(audio.cuts(path, RATE, [(1, 2.004)]))) == RATE  # a rounded time
    with pytest.raises(audio.BadAudio, match=f"ends at 2 s, so it has no clip from {span[0]} s"):
        list(audio.cuts(path, RATE, [span]))


def test_a_stream_is_mono_at_the_rate_of_its_file(tmp_path):
    path = write_clip(tmp_path / "a.wav", np.stack([TONE, TONE], 1), 12345, subtype="FLOAT")
    with audio.stream(path) as (rate, blocks):
        assert rate == 12345
        np.testing.assert_array_equal(np.concatenate(list(blocks)), TONE)
