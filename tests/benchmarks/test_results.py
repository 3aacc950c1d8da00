"""The store and the statistics, on runs of 2,000 clips."""

import subprocess
import sys

import pytest

import escbench
from escbench.results.entries import group_entries
from escbench.results.ranking import rank
from escbench.results.store import Store
from support.runs import make_dataset, make_run


@pytest.fixture(scope="module", params=[100, 1000])
def runs(request):
    dataset = make_dataset(clips=2000, classes=50, per_recording=1)
    scores = [0.5 + 0.45 * n / request.param for n in range(request.param)]
    return [make_run(f"model{n}", score, dataset=dataset) for n, score in enumerate(scores)]


@pytest.fixture(scope="module")
def store(runs, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"))
    for run in runs:
        store.save(run)
    return store


def test_results_command(benchmark, store):
    command = [sys.executable, "-m", "escbench", "results", "--home", store.home]
    done = benchmark.pedantic(lambda: subprocess.run(command, capture_output=True), rounds=3)
    assert b"model99" in done.stdout


def test_save(benchmark, store, runs):
    assert benchmark.pedantic(store.save, [runs[0]], rounds=5) == runs[0]


def test_load(benchmark, store, runs):
    assert len(benchmark.pedantic(store.runs)) == len(runs)


def test_rebuild(benchmark, store, runs):
    (store.home / "results.db").unlink()
    assert len(benchmark.pedantic(store.listing)) == len(runs)


def test_verify(benchmark, store, runs):
    assert len(benchmark.pedantic(escbench.verify, [store.home / "runs"])) == len(runs)


def test_rank(benchmark, runs):
    assert benchmark.pedantic(lambda: rank(group_entries(runs)))[-1].best > 1
