"""Opening and decoding, beside plain soundfile."""

import os
import time

import pytest
import soundfile
import soxr

from escbench import check_data, load_dataset
from escbench.data import audio, landmarks, survey
from support.benchmarks import report
from support.datasets import noise, write_clip


def plain(path, rate):
    wave, native = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(wave.mean(axis=1), native, rate, "HQ")


@pytest.mark.parametrize("load", [audio.load_audio, plain], ids=["escbench", "plain"])
def test_decode(benchmark, real_data, load):
    paths = sorted((real_data / "originals").rglob("*.wav"))
    assert len(benchmark(lambda: [load(path, 22050) for path in paths])) == 15


def test_open_a_manifest_again(benchmark, real_data):
    file = real_data / "urban3" / "clips.csv"
    first = load_dataset(file)
    assert benchmark(load_dataset, file) == first


@pytest.mark.parametrize(("clips", "seconds"), [(2000, 5), (20000, 0.5)])
def test_the_search_for_shared_audio(benchmark, capsys, monkeypatch, tmp_path, clips, seconds):
    """`check_data` with an empty cache. A tenth of the clips overlap the one before."""
    for number in range(clips):
        shifted = number % 10 == 9
        wave = noise(number - shifted, 2 * seconds, 22050)[shifted * 4321 :]
        path = tmp_path / "set" / f"class{number // 10 % 10}" / f"{number}.wav"
        write_clip(path, wave[: round(seconds * 22050)], 22050)

    def timed(cache):
        start = time.perf_counter()
        found = check_data(tmp_path / "set", cache=tmp_path / cache).duplicates
        return len(found), time.perf_counter() - start

    os.sync()
    timed("warm-up")
    time.sleep(survey.SETTLED_NS / 1e9)  # or nothing would be written to the cache
    found, searching = benchmark.pedantic(timed, ["searching"], rounds=1)
    monkeypatch.setattr(landmarks.Finder, "listen", lambda *_: None)
    none, without = timed("plain")
    assert (found, none) == (clips // 10, 0)
    row = {"with (s)": searching, "without (s)": without, "ratio": searching / without}
    report(benchmark, capsys, "The search for shared audio", {f"{clips:,} clips": row})
