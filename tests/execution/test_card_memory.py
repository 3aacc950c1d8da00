"""Fitting folds to a GPU's memory. None of it needs a card."""

import json
import threading
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import escbench
from escbench.execution import card_memory, jobs, worker
from escbench.execution.card_memory import Footprint, folds_that_fit, footprint
from escbench.execution.request import Request
from escbench.workflows.setup import make_runner
from support import ROOT
from support.plugins import PLUGINS

MB, GB = 2**20, 2**30
BYTES = st.integers(0, 100 * GB)


def test_the_arithmetic():
    fold = Footprint(weights=100 * MB, activations=375 * MB)  # 2,000 MB, and 2,400 more to start
    assert folds_that_fit(fold, 0, 16000 * MB) == 5
    assert folds_that_fit(fold, 4000 * MB, 16000 * MB) == 3
    assert folds_that_fit(fold, 9000 * MB, 16000 * MB) == 5  # those features stay on the host
    assert folds_that_fit(fold, 0, 1000 * MB) == 1


@given(BYTES, BYTES, BYTES, BYTES)
def test_several_folds_never_need_more_than_is_free(weights, activations, features, free):
    fold = Footprint(weights // 100, activations // 100)
    count = folds_that_fit(fold, features, free)
    assert count == 1 or count * fold.training + fold.starting <= free


@given(st.integers(1, 60), st.integers(1, 12))
def test_groups_are_even_and_keep_the_order(count, most):
    groups = worker.even_groups(range(count), most)
    sizes = [len(group) for group in groups]
    assert [job for group in groups for job in group] == list(range(count))
    assert max(sizes) <= min(most, min(sizes) + 1)
    assert (len(groups) - 1) * most < count


@escbench.model("dense", segments=escbench.Segments(frames=10))
def dense(shape, classes):
    return nn.Sequential(nn.Flatten(), nn.Linear(640, 100), nn.ReLU(), nn.Linear(100, classes))


@pytest.mark.parametrize(("precision", "bytes_a_value"), [("float32", 4), ("bf16", 2)])
def test_a_footprint_counts_weights_once_and_a_whole_batch(precision, bytes_a_value):
    asked = {"recipe": "standard[batch=50]", "precision": precision, "plugins": dense}
    (run,) = escbench.plan("dense", "demo", **asked)
    before = torch.get_rng_state()
    weights, activations = footprint(run)
    assert weights == pytest.approx(4 * (641 * 100 + 101 * 6), abs=16)
    assert activations == 50 * (640 + 100) * bytes_a_value
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(("model", "run_id"), [("gamma-cnn", "b66ee160"), ("sb-cnn", "14d5bc8c")])
def test_a_footprint_covers_the_peak_that_a_gpu_recorded(model, run_id):
    file = ROOT / "leaderboard" / "results" / f"esc10-{model}-seed0-{run_id}.json"
    peak = MB * max(fold["peak_memory_mb"] for fold in json.loads(file.read_bytes())["folds"])
    (run,) = escbench.plan(model, "demo", recipe="standard", precision="bf16")
    assert peak < footprint(run).training < 2 * peak


@pytest.mark.parametrize(
    ("free", "expected"), [(100, [5] * 5), (13, [3, 3, 3, 2, 2]), (1, [1] * 5)]
)
def test_a_wave_is_split_to_fit_the_card(free, expected, monkeypatch):
    runner = make_runner(plugins=PLUGINS, device="cpu")
    (run,) = runner.plan([Request("small", "demo")])
    first, lanes, together = runner.job(run, 1), {}, {}

    def call(job, slot):
        lanes[job.fold] = slot.lanes
        together.setdefault(slot.lanes, threading.Barrier(slot.lanes)).wait(timeout=10)

    monkeypatch.setattr(jobs.Job, "__call__", call)
    monkeypatch.setattr(card_memory, "footprint", lambda run: Footprint(0, GB // 2))
    monkeypatch.setattr(card_memory, "free_bytes", lambda device: free * GB)
    wave = [replace(first, fold=fold) for fold in run.folds]
    assert worker.run_together(wave, torch.device("cpu")) == [None] * 5
    assert [lanes[fold] for fold in run.folds] == expected
