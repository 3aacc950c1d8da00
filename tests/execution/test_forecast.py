"""The estimate of a dry run. tests/benchmarks/test_forecast.py compares it with real times."""

import itertools
from types import SimpleNamespace

import pytest
import torch

import escbench
from escbench.execution import forecast
from escbench.workflows.setup import make_runner
from support.plugins import PLUGINS
from support.training import train

SETUP = {"plugins": PLUGINS, "device": "cpu", "executor": "inline"}
CPU = torch.device("cpu")


def test_every_step_is_counted_and_no_features_are_cached(monkeypatch, tmp_path):
    steps = []
    with monkeypatch.context() as patch:
        patch.setattr("escbench.execution.monitor.Monitor.advanced", lambda *_: steps.append(1))
        train(epochs=6, recipe="every-depth")
    ticks = itertools.count()  # a clock on which a step takes a second, and labelling no time
    monkeypatch.setattr(forecast, "time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    monkeypatch.setattr(forecast, "_labelling_seconds", lambda *_: 0)
    (run,) = escbench.plan(
        "small", "demo", recipe="every-depth", epochs=6, seeds=1, cache=tmp_path, **SETUP
    )
    assert forecast.rehearse(run, CPU, 1)[0] == pytest.approx(len(steps), rel=0.15)
    assert not list(tmp_path.rglob("*.f32"))


def test_features_count_until_they_are_cached(tmp_path):
    (run,) = escbench.plan("mfcc-knn", "demo", cache=tmp_path, **SETUP)
    fold, uncached = forecast.rehearse(run, CPU, 1)
    assert min(fold, *uncached.values()) > 0
    run.cache_features(run.pipeline(), CPU)
    assert forecast.rehearse(run, CPU, 1)[1] == {}


@pytest.mark.parametrize(("cards", "expected"), [(0, [17, 10]), (1, [17, 10]), (2, [12, 5])])
def test_shared_features_count_once_and_cards_share_the_folds(cards, expected, monkeypatch):
    monkeypatch.setattr(forecast, "rehearse", lambda *_: (2.0, {"log-mel": 7.0}))
    plan = escbench.plan("small", "demo", recipe=["standard", "sffm"], **SETUP)
    runner = make_runner(**SETUP)
    runner.executor.devices = [torch.device("cuda", index) for index in range(cards)] or [CPU]
    assert forecast.forecast(plan, runner) == expected


def test_a_classifier_of_a_plugins_own_gets_no_estimate():
    assert escbench.training_seconds(escbench.plan("pso-cnn", "demo", **SETUP), **SETUP) == [None]


def test_samples_are_few_and_of_their_clips_class():
    labels = [clip % 6 for clip in range(240)]
    samples = forecast._samples(labels)
    assert (len(set(samples)), [labels[each] for each in samples]) == (24, labels)
