"""`escbench measure`, and the latency that a run gets. Timings are scripted where they matter."""

import json
import shutil

import filelock
import pytest
import torch

import escbench
from escbench.execution import latency, stopwatch
from escbench.registry.discovery import Registry
from escbench.results.latency import Timing
from escbench.results.layout import RunFiles
from escbench.results.store import Store
from support import ROOT, cli
from support.authoring import QUICK
from support.exportable import EXPORTABLE

PUBLISHED = ROOT / "leaderboard" / "results"


@pytest.fixture
def clock(monkeypatch):
    """Each call takes `clock["ms"]`, and `clock["timed"]` lists how many took turns each time."""
    state = {"ms": 5.0, "busy": False, "timed": []}

    def scripted(calls, *_, **__):
        state["timed"] += [len([call() for call in calls])] if calls else []
        ms = state["ms"]
        return [
            Timing(median_ms=ms, p95_ms=ms, spread_ms=(ms, 1.1 * ms), busy=state["busy"])
        ] * len(calls)

    for module in (latency, stopwatch):
        monkeypatch.setattr(module, "time_in_turns", scripted)
    return state


def train(model="stranger", **options):
    return escbench.run(model, "demo", **QUICK | options, plugins=EXPORTABLE)


def stored_milliseconds():
    return [run.latency.median_ms for run in escbench.runs()]


def test_one_network_has_one_figure_whatever_its_recipe_and_seed(clock):
    first, *_ = train(["stranger", "stranger[rule=count]"], seeds=[0, 1])
    clock["ms"] = 7.0
    train(recipe="standard[lr=0.001]")
    assert (clock["timed"], stored_milliseconds()) == ([2], [5.0] * 5)
    escbench.measure(first.id, onnx=False)
    assert sorted(stored_milliseconds()) == [5.0, 5.0, 7.0, 7.0, 7.0]


def test_a_busy_figure_is_marked_and_gives_way_to_a_quiet_one_for_good(clock, capsys):
    clock.update(ms=9.0, busy=True)
    (run,) = train()
    assert run.latency.busy
    assert f"escbench measure {run.id[:8]}" in capsys.readouterr().err
    assert "busy" in cli("measure", run.id, "--no-onnx").stdout
    clock.update(ms=4.0, busy=False)
    train(seeds=1)
    assert stored_milliseconds() == [4.0, 4.0]
    clock.update(ms=9.0, busy=True)
    assert "The machine was busy" in cli("measure", run.id, "--no-onnx").stderr
    assert stored_milliseconds() == [4.0, 4.0]


def test_it_replaces_this_hardwares_figure_and_adds_the_onnx_costs(home, monkeypatch):
    for name, value in {"ROUNDS": 3, "SECONDS": 0, "PATIENCE": 0}.items():
        monkeypatch.setattr(stopwatch, name, value)
    (run,) = train()
    assert run.latency.onnx is None
    stale = run.latency.model_copy(update={"median_ms": 1e6, "busy": None})
    elsewhere = stale.environment.model_copy(update={"hardware": "another machine"})
    latencies = [stale, stale.model_copy(update={"environment": elsewhere})]
    stored = run.model_copy(update={"latencies": latencies})
    RunFiles(home, run.id).result.write_text(stored.model_dump_json())

    (shown,) = json.loads(cli("measure", "stranger", run.id, "--device", "cpu", "--json").stdout)
    after = escbench.find_run("stranger")
    assert after.folds == run.folds
    assert [each.median_ms for each in after.latencies] == [1e6, shown["latency_ms"]]
    for timing in (after.latency, onnx := after.latency.onnx):
        assert 0 < timing.spread_ms[0] <= timing.median_ms <= timing.spread_ms[1] < 1e6
    assert (shown["onnx_latency_ms"], shown["onnx_bytes"]) == (onnx.median_ms, onnx.file_bytes)
    assert "ONNX" in cli("show", run.id).stdout
    assert onnx.file_bytes > 4 * run.parameters
    assert escbench.measure(run.id, onnx=False, device="cpu")[0].latency.onnx == onnx


def test_it_refuses_while_something_trains(home, clock):
    (run,) = train()
    files, clock["ms"] = RunFiles(home, run.id), 7.0
    files.scratch(3).mkdir()
    with filelock.FileLock(files.lock(3)):
        assert "is training" in cli("measure", "stranger", status=1).stderr
    assert escbench.find_run("stranger") == run


def test_networks_and_classical_models_need_no_weights(clock, home):
    network, classical = train(["stranger", "mfcc-knn"])

    def training_vectors():
        state = latency.model_to_time(classical, home, Registry(), torch.device("cpu"))[1].state()
        return state["vectors"].shape, state["vectors"].dtype, state["labels"].tolist()

    real = training_vectors()
    assert (
        "No ONNX latency. mfcc-knn cannot" in cli("measure", classical.id, "--device", "cpu").stderr
    )
    cli("disk", "--free", "weights", "--yes")
    clock["ms"] = 7.0
    measured = escbench.measure(network.id, classical.id, onnx=False, plugins=EXPORTABLE)
    assert [run.latency.median_ms for run in measured] == [7, 7]
    assert training_vectors() == real


def test_result_files_are_timed_in_place_and_nothing_else_in_them_changes(clock, tmp_path):
    for pattern in ("esc10-escnet-seed[01]-*", "esc10-mfcc-knn-*", "esc10-handcrafted-deep-*"):
        for file in PUBLISHED.glob(pattern):
            shutil.copy(file, tmp_path)
    before = {file: json.loads(file.read_bytes()) for file in tmp_path.iterdir()}
    result = cli("measure", "--files", tmp_path, "--no-onnx", "--device", "cpu")
    assert "handcrafted-deep keeps its latency" in result.stderr
    assert clock["timed"] == [2]
    assert not escbench.runs()
    for file, old in before.items():
        new, (run,) = json.loads(file.read_bytes()), escbench.verify(file)
        assert new | {"latencies": []} == old | {"latencies": []}
        assert (run.latency.median_ms == 5.0) == ("handcrafted" not in file.name)
        on_gpus = [each for each in old["latencies"] if each["environment"]["device"] == "cuda"]
        assert all(each in new["latencies"] for each in on_gpus)


def test_it_needs_something_to_measure():
    assert "--files" in cli("measure", status=1).stderr


def test_a_new_run_is_saved_once_with_its_latency(clock, monkeypatch):
    saved, save = [], Store.save
    monkeypatch.setattr(Store, "save", lambda store, run: saved.append(run) or save(store, run))
    (run,) = train()
    assert [each.latencies for each in saved if each.latencies] == [run.latencies]
