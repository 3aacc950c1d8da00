"""A trained model in use: sounds of other classes, an hour of noise, and many files.

ESCBENCH_BENCH_ESC50 is the folder of a copy of ESC-50. `escnet` is trained on its ESC-10 classes
under `escnet-quick`, which takes a few minutes, unless ESCBENCH_BENCH_HOME holds that run.
"""

import csv
import os
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile

import escbench
from escbench.data import audio
from support.benchmarks import report, setting

ESC50, HOME = setting("ESC50", ""), setting("HOME", "")
NOISE_DB = setting("NOISE_DB", -60.0)
CLIPS, SECONDS = 50, 3600

pytestmark = pytest.mark.skipif(not ESC50, reason="ESCBENCH_BENCH_ESC50 is not set")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The run, its home and its clips' files."""
    home = HOME or tmp_path_factory.mktemp("home")
    if not HOME:
        escbench.run("escnet", "esc10", recipe="escnet-quick", data=ESC50, home=home)
    paths = escbench.load_dataset("esc10", data=ESC50).paths
    return escbench.find_run("escnet", home=home), home, paths


def test_other_classes_are_rejected(benchmark, capsys, trained):
    """Each fold's model hears its own test clips, and the same fold of the other 40 classes."""
    run, home, paths = trained
    esc50, own, others = escbench.load_dataset("esc50", data=ESC50), [], []

    def measure():
        for fold in run.folds:
            model = escbench.load_model(run, fold=fold.fold, home=home)
            clips = zip(esc50.paths, esc50.record.folds, strict=True)
            strangers = [path for path, k in clips if k == fold.fold and path not in paths]
            own.extend(fold.confidence)
            others.extend(each.probability or 0 for each in model.predict_batch(strangers))

    benchmark.pedantic(measure)
    assert (len(own), len(others)) == (400, 1600)
    rows = {}
    for kept in 0.95, 0.9, 0.8, 0.5:
        least = np.quantile(own, 1 - kept)
        rejected = 100 * np.mean(np.array(others) < least)
        rows[f"{kept:.0%} of its own kept"] = {"threshold": least, "% of others rejected": rejected}
    report(benchmark, capsys, "ESC-50's other 40 classes", rows)


def write_hour(file, clips, random):
    """White noise with each clip at a random time in a slot of its own. Returns their starts."""
    rate, starts = soundfile.info(clips[0]).samplerate, []
    slot = SECONDS // len(clips) * rate
    with soundfile.SoundFile(file, "w", rate, 1) as output:
        for number, path in enumerate(clips):
            wave, clip = (
                random.normal(0, 10 ** (NOISE_DB / 20), slot),
                audio.load_audio(path, rate, 5),
            )
            at = random.integers(slot - len(clip))
            wave[at : at + len(clip)] += clip
            output.write(wave.clip(-1, 1))
            starts.append((number * slot + at) / rate)
    return starts


def command(*arguments):
    """Its standard output, its seconds and its peak memory in MB."""
    began, line = time.perf_counter(), [sys.executable, "-m", "escbench", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert not status
    return output, time.perf_counter() - began, usage.ru_maxrss / 1024


def test_events_in_an_hour_of_noise(benchmark, capsys, trained, tmp_path):
    """An event is right if it overlaps a clip and has its label. Every other event is false."""
    (run, home, paths), file, rows = trained, tmp_path / "hour.wav", {}

    def measure():
        for fold in run.folds:
            random = np.random.default_rng(fold.fold)
            clips = random.choice(fold.clips, CLIPS, replace=False)
            starts = write_hour(file, [paths[clip] for clip in clips], random)
            labels = [run.dataset.classes[run.dataset.labels[clip]] for clip in clips]
            flags = "--fold", fold.fold, "--home", home, "--events"
            table, seconds, memory = command("predict", run.id, file, *flags)
            found, false = set(), 0
            for event in csv.DictReader(table.splitlines()):
                first, last = float(event["start"]) - 5, float(event["end"])
                placed = zip(starts, labels, strict=True)
                hits = {at for at, label in placed if first < at < last and label == event["label"]}
                found, false = found | hits, false + (not hits)
            alone = dict(zip(fold.clips, fold.predicted, strict=True))
            rows[f"fold {fold.fold}"] = {
                "right as clips": sum(alone[clip] == run.dataset.labels[clip] for clip in clips),
                "found": len(found),
                "false": false,
                "seconds": seconds,
                "peak MB": memory,
            }

    benchmark.pedantic(measure)
    report(benchmark, capsys, f"{CLIPS} held-out clips in an hour of noise at {NOISE_DB} dB", rows)


def test_a_batch_against_one_file_at_a_time(benchmark, capsys, trained):
    (run, home, paths), rows = trained, {}

    def measure():
        for name, fold in {"one fold": 1, "five folds": None}.items():
            model, times = escbench.load_model(run, fold=fold, home=home), [time.perf_counter()]
            singly = [model.predict(path) for path in paths]
            times.append(time.perf_counter())
            together = model.predict_batch(paths)
            alone, batch = np.diff([*times, time.perf_counter()])
            assert [each.label for each in together] == [each.label for each in singly]
            rows[name] = {"one by one, s": alone, "as a batch, s": batch, "ratio": alone / batch}

    benchmark.pedantic(measure)
    report(benchmark, capsys, f"Labelling {len(paths)} files", rows)
