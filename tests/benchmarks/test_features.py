"""What a user waits for before training starts, and when there is nothing left to train."""

import subprocess
import sys
import time
from dataclasses import replace
from statistics import median

import librosa
import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

from escbench.data.views import MAIN
from escbench.execution.request import Request, Resources
from escbench.execution.runner import Runner
from escbench.workflows.setup import make_runner
from support.benchmarks import report, setting

ROUNDS = setting("ROUNDS", 3)


def librosa_loop(paths, rate, bands):
    """It keeps its results in memory; escbench also writes and checksums them."""
    levels = []
    for path in paths:
        wave = librosa.util.fix_length(librosa.load(path, sr=rate)[0], size=5 * rate)
        power = librosa.feature.melspectrogram(
            y=wave, sr=rate, n_fft=1024, hop_length=512, n_mels=bands
        )
        levels.append(librosa.power_to_db(power, amin=1e-8, top_db=None))
    return levels


@pytest.mark.parametrize(("rate", "bands"), [(11025, 60), (22050, 128)])
def test_cold_features(rate, bands, benchmark, capsys, real_data, tmp_path_factory):
    """Both sides have done their imports and compiling, and find the files in the page cache."""
    request = Request("sffm", "esc10", f"logmel[rate={rate},bands={bands}]", "none")
    seconds = {"librosa": [], "librosa, one thread": [], "escbench": []}

    runner = make_runner(data=real_data, device="cpu")

    def cold():
        """From an empty cache: it also lists and hashes the dataset's files."""
        folders = replace(runner.folders, cache=tmp_path_factory.mktemp("cache"))
        (run,) = Runner(runner.registry, folders, Resources("cpu")).plan([request])
        pipeline, cpu = run.pipeline(), torch.device("cpu")
        entry = run.cache_features(pipeline, cpu)[MAIN]
        return entry.open(pipeline.features[MAIN], cpu), run.corpus.paths

    def timed(side, work, *arguments):
        start = time.perf_counter()
        work(*arguments)
        seconds[side].append(time.perf_counter() - start)

    def baselines():
        timed("librosa", librosa_loop, paths, rate, bands)
        with threadpool_limits(1):  # BLAS threads can cost more than they save here
            timed("librosa, one thread", librosa_loop, paths, rate, bands)

    view, paths = cold()
    (expected,) = librosa_loop(paths[:1], rate, bands)
    found = view.crop(torch.tensor([0]), torch.tensor([0]), expected.shape[1])[0, 0].numpy()
    assert np.median(np.abs(found - expected)) < 0.01  # dB: the two do the same job

    benchmark.pedantic(lambda: timed("escbench", cold), setup=baselines, rounds=ROUNDS)
    loop = min(median(v) for k, v in seconds.items() if k != "escbench")
    rows = {
        k: {"s": median(v), "x the faster librosa": loop / median(v)} for k, v in seconds.items()
    }
    title = f"{len(paths)} clips to {bands} mel bands at {rate} Hz, median of {ROUNDS}"
    report(benchmark, capsys, title, rows)


def test_a_finished_run_repeated(benchmark, real_data):
    """A new process each time, so its imports count."""
    command = [sys.executable, "-m", "escbench", "run", "--model", "sffm", "--dataset", "esc10"]
    command += ["--epochs", "1", "--data", real_data, "--json"]
    if folds := setting("FOLDS", 0):
        command += ["--folds", ",".join(map(str, range(1, folds + 1)))]
    first = subprocess.check_output(command)
    assert benchmark.pedantic(subprocess.check_output, (command,), rounds=ROUNDS) == first
