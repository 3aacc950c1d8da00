"""Kills, crashes, full disks and damaged files lose nothing that was finished."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from unittest import mock

import psutil
import pytest

import escbench
from escbench.execution.jobs import ScoreJob
from escbench.results.layout import RunFiles
from support import ROOT, cli, killed
from support.plugins import PLUGINS
from support.training import interrupt_after, outcome, same_weights, train, weights

RUN = ["run", "--plugin", PLUGINS, "--dataset", "demo", "--device", "cpu"]


def start(*arguments, **options):
    command = [sys.executable, "-m", "escbench", *map(str, [*RUN, *arguments])]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_run_killed_twenty_times_ends_the_same(tmp_path):
    script = [sys.executable, "-m", "support.killed", tmp_path]
    kills = subprocess.run(script, cwd=ROOT / "tests", check=True, stdout=subprocess.PIPE).stdout
    resumed, whole = train(**killed.SETTINGS), train(home=tmp_path, **killed.SETTINGS)
    assert int(kills) >= 10
    assert list(map(outcome, resumed.folds)) == list(map(outcome, whole.folds))
    assert same_weights(weights(resumed, 2), weights(whole, 2, tmp_path))


def test_four_runs_at_once_lose_nothing(tmp_path):
    shared = ["--model", "small", "--epochs", 2, "--executor", "inline", "--cache", tmp_path]
    plans = [("0", "1,2,3"), ("0", "3,4,5"), ("1", "1,2,3,4,5"), ("2", "1,2,3,4,5")]
    for process in [start(*shared, "--seeds", seed, "--folds", folds) for seed, folds in plans]:
        _, messages = process.communicate()
        assert process.returncode == 0, messages
    runs = json.loads(cli("results", "--json").stdout)
    assert sorted((run["seed"], run["complete"]) for run in runs) == [(n, True) for n in range(3)]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_workers_end_with_the_command(how, home):
    # Tests that a shell runs in the background inherit an ignored SIGINT.
    terminal = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    endless = ["--model", "small", "--epochs", 9999, "--folds", 1]
    process = start(*endless, start_new_session=True, **terminal)
    while not list(home.glob("runs/*/*/progress")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.1)
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if how == "SIGINT" else os.kill)(process.pid, signal.Signals[how])
    _, messages = process.communicate(timeout=30)
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert process.returncode != 0
    assert b"Traceback" not in messages
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_failing_runs_do_not_stop_the_others():
    quirks = ["crashes", "raises", "none"]
    models = [word for quirk in quirks for word in ("--model", f"small[quirk={quirk}]")]
    result = cli(*RUN, *models, "--epochs", 1, "--folds", 1, "--json", status=1)
    assert [run["model"] for run in json.loads(result.stdout)] == ["small[quirk=none]"]
    assert "worker process died" in result.stderr
    assert "a plugin's own fault\" (plugins.py, line" in result.stderr


@pytest.mark.parametrize(("quirk", "cure"), [("nan", "not finite"), ("greedy", "smaller batch")])
def test_a_failed_fold_names_the_cure_and_leaves_no_score(quirk, cure):
    with pytest.raises(escbench.RunsFailed, match=cure):
        train(f"small[quirk={quirk}]")
    assert escbench.runs() == []


def test_a_full_disk_loses_no_finished_fold(monkeypatch):
    first = train()

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(escbench.UserError, match="disk is full"):
        patch.setattr(os, "fsync", full)
        train(folds=[1, 2])
    assert train(folds=[1, 2]).folds[0] == first.folds[0]


@pytest.mark.parametrize("suffix", ["f32", "json"])
@pytest.mark.parametrize("damage", ["flipped", "cut", "gone"])
def test_a_damaged_cache_entry_is_rebuilt(suffix, damage, tmp_path):
    sound = train(epochs=1, cache=tmp_path / "cache")
    (entry,) = tmp_path.glob(f"cache/features/*.{suffix}")
    content = bytearray(entry.read_bytes())
    content[len(content) // 2] ^= 1
    entry.write_bytes(content if damage == "flipped" else content[:100])
    if damage == "gone":
        entry.unlink()
    again = train(epochs=1, cache=tmp_path / "cache", home=tmp_path)
    assert same_weights(weights(sound), weights(again, home=tmp_path))


def test_a_damaged_checkpoint_starts_the_fold_again(home, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after(patch, 3)
        train()
    for file in home.glob("runs/*/*.unfinished/*"):
        file.write_bytes(file.read_bytes()[:20])
    assert outcome(train().folds[0]) == outcome(train(home=tmp_path).folds[0])


def test_a_fold_that_was_fitted_is_only_scored(monkeypatch, tmp_path):
    whole = train(home=tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ScoreJob, "score", mock.Mock(side_effect=KeyboardInterrupt))
        train()
    monkeypatch.setattr(escbench.Network, "fit", lambda *_: 1 / 0)
    assert outcome(train().folds[0]) == outcome(whole.folds[0])


@pytest.mark.parametrize("field", ["fold", "accuracy", "predicted", "packed_probabilities"])
def test_a_damaged_fold_result_is_trained_again(field, home):
    first = train(epochs=1)
    file = RunFiles(home, first.id).fold_result(1)
    content = json.loads(file.read_text())
    content[field] = {"fold": "x", "accuracy": 0.99}.get(field) or content[field][::-1]
    file.write_text(json.dumps(content))
    assert train(epochs=1).folds[0].checksum == first.folds[0].checksum
    assert json.loads(file.read_text())[field] != content[field]
