import json
import shlex
from types import SimpleNamespace

import pytest
import torch

import escbench
from escbench.execution import local
from escbench.execution.request import Resources
from support import cli
from support.plugins import PLUGINS
from support.training import train

RUN = ["run", "--plugin", PLUGINS, "--executor", "inline", "--dataset", "demo"]
PROMISED = """id model dataset protocol seed complete accuracy parameters macs latency_ms
train_seconds folds"""


def test_json_holds_what_scripts_rely_on():
    (run,) = json.loads(cli(*RUN, "--model", "small", "--epochs", 1, "--json").stdout)
    assert set(PROMISED.split()) <= set(run)
    assert (run["model"], run["dataset"], run["complete"]) == ("small", "demo", True)
    assert run["accuracy"] == pytest.approx(sum(f["accuracy"] for f in run["folds"]) / 5)
    assert run["parameters"] == 16 * 10 + 2 * 16 + 129 * 6
    assert min(run["latency_ms"], run["train_seconds"], run["macs"]) > 0
    assert json.loads(cli("results", "--json").stdout) == [run]
    assert "feature time" in cli("show", run["id"]).stdout


def test_a_dry_run_lists_the_grid_and_trains_nothing(home, monkeypatch):
    monkeypatch.setattr("escbench.execution.forecast.rehearse", lambda *_: (2.0, {}))
    grid = ["--model", "small", "--model", "sffm", "--attention", "none", "--attention", "temporal"]
    plan = json.loads(cli(*RUN, *grid, "--seeds", "0,1", "--dry-run", "--json").stdout)
    assert len({run["id"] for run in plan}) == 8
    assert all(run["pending"] == [1, 2, 3, 4, 5] for run in plan)
    assert all(0 < run["seconds"] <= 10 for run in plan)
    assert not (home / "runs").exists()


def test_recipes_make_a_grid():
    grid = ["--model", "small", "--recipe", "standard", "--recipe", "sffm", "--dry-run", "--json"]
    first, second = json.loads(cli(*RUN, *grid).stdout)
    assert ("--recipe" in first["command"], "--recipe sffm" in second["command"]) == (False, True)


@pytest.mark.parametrize(
    "words",
    [
        [*RUN, "--model", "small", "--epochs", 1, "--epochs=2"],
        [*RUN, "--model", "small", "--seeds", 0, "--seeds", 1],
        ["study", "sffm-fusion", "--dataset", "demo", "--recipe", "a", "--recipe", "b"],
        ["data", "check", "demo", "--data", "a", "--data", "b"],
    ],
)
def test_any_other_flag_given_twice_is_an_error(words):
    assert "is given twice" in cli(*words, status=2).stderr


def test_a_final_model_trains_on_every_clip_and_has_no_score(tmp_path):
    (run,) = json.loads(
        cli(*RUN, "--model", "mfcc-knn[neighbours=1]", "--protocol", "final", "--json").stdout
    )
    assert (run["accuracy"], run["complete"], len(run["folds"])) == (None, True, 1)
    corpus = escbench.load_dataset("demo")
    labels = [corpus.record.classes[label] for label in corpus.record.labels]
    assert [each.label for each in escbench.predict(run["id"], corpus.paths)] == labels
    assert "not scored" in cli("show", run["id"]).stdout
    assert "scores nothing" in cli("compare", run["id"], run["id"], status=1).stderr
    assert escbench.verify(escbench.export(out=tmp_path))[0].accuracy is None
    assert escbench.leaderboard(out=tmp_path / "site").exists()


def test_the_stored_command_gives_the_same_run(monkeypatch):
    run = train(attention="coordinate", recipe="standard[lr=3e-3]", protocol="validated", seeds=3)
    monkeypatch.chdir(PLUGINS.parent)
    (again,) = json.loads(cli(*shlex.split(run.command)[1:], "--dry-run", "--json").stdout)
    assert (again["id"], again["folds"]) == (run.id, [1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "sfm"], "Did you mean sffm?"),
        (["--model", "small", "--folds", "9"], "has the folds 1, 2, 3, 4, 5"),
        (["--model", "small", "--folds", ""], "has the folds"),
        (["--model", "small", "--epochs", "0"], "at least one epoch"),
        (["--model", "small", "--seeds", "-1"], "A seed is"),
        (["--model", "small", "--device", "cuda:99"], "not available"),
        (["--model", "small", "--device", "tpu"], "Choose auto"),
        (["--model", "small", "--recipe", "standard[batch=0]"], "batch of at least one"),
        (["--model", "small", "--recipe", "standard[lr=-1]", "--folds", "1"], "learning rate"),
        (["--model", "small", "--features", "logmel[bands=900]"], "fewer bands"),
        (["--model", "sffm", "--features", "logmel[bands=4]"], "cannot take"),
        (["--model", "mfcc-knn", "--attention", "coordinate"], "takes no attention"),
    ],
)
def test_a_mistake_gets_its_cause_and_cure(arguments, message):
    assert message in cli(*RUN, *arguments, status=1).stderr


def test_loggers_hear_of_each_epoch_and_fold(tmp_path, capsys):
    logger = tmp_path / "logger.py"
    logger.write_text(
        "import escbench\n"
        "@escbench.hook\ndef escbench_epoch_ended(epoch): print('epoch', epoch)\n"
        "@escbench.hook\ndef escbench_fold_ended(fold): print('fold', fold)\n"
    )
    train(epochs=2, folds=3, plugins=[PLUGINS, logger])
    assert capsys.readouterr().out.splitlines() == ["epoch 1", "epoch 2", "fold 3"]


def test_latency_waits_while_another_command_trains(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("escbench.execution.latency.something_trains", lambda home: True)
        assert train().latency is None
    assert 0 < train().latency.median_ms <= train().latency.p95_ms


def test_waves_spread_over_cards_and_keep_entries_apart(monkeypatch, home):
    sizes = []

    def run_waves(executor, waves, devices, spare):
        sizes.extend([job.wave for job in wave] for wave in waves)
        return []

    monkeypatch.setattr(local.Workers, "_run_waves", run_waves)
    executor = local.Workers(Resources("cpu"), home)
    for cards, entries in [(2, "a" * 5), (1, "b" * 15 + "c" * 5)]:
        executor.devices = [torch.device("cuda", index) for index in range(cards)]
        list(executor.run([SimpleNamespace(wave=each) for each in entries]))
    assert list(map("".join, sizes)) == ["aaa", "aa", "b" * 8, "b" * 7, "c" * 5]


def test_a_narrow_strided_shortcut_trains(tmp_path):
    from torch import nn

    @escbench.model("narrow")
    def narrow(shape, classes):
        layers = nn.Conv2d(1, 8, 3), nn.Conv2d(8, 8, 1, stride=2), nn.AdaptiveAvgPool2d(1)
        return nn.Sequential(*layers, nn.Flatten(), nn.Linear(8, classes))

    assert train("narrow", plugins=narrow, precision="float32", epochs=1).parameters == 206


NOISY = """
import dataclasses, escbench
print("importing")

@escbench.dataset("cut")
def cut(seconds: float = 1.0, fixed: bool = True):
    corpus = escbench.load_dataset("demo")
    record = corpus.record
    rows = zip(record.clips, corpus.paths, record.labels, record.folds)
    clips = [escbench.Clip(*row) for row in rows]
    return escbench.Dataset(clips, duration=1 / (1 / seconds), fixed_length=fixed)

@escbench.recipe("broken")
def broken():
    raise KeyError("rate")
"""


@pytest.fixture
def noisy(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    return ["run", "--plugin", tmp_path / "noisy.py", "--model", "sffm"]


def test_how_a_dataset_cuts_its_clips_is_part_of_the_id(noisy):
    names = "cut", "cut[seconds=2]", "cut[fixed=false]"
    datasets = [word for name in names for word in ("--dataset", name)]
    plan = json.loads(cli(*noisy, *datasets, "--dry-run", "--json").stdout)
    assert len({run["id"] for run in plan}) == 3
    assert all(run["command"].endswith("--plugin noisy.py") for run in plan)


@pytest.mark.parametrize(
    "arguments", [["--dataset", "cut[seconds=0]"], ["--dataset", "demo", "--recipe", "broken"]]
)
def test_a_fault_in_a_dataset_or_a_recipe_names_its_line(noisy, arguments):
    assert "(noisy.py, line" in cli(*noisy, *arguments, status=1).stderr


def test_a_run_keeps_its_score_when_latency_fails(monkeypatch, capsys):
    monkeypatch.setattr(escbench.Network, "load", lambda *_: 1 / 0)
    assert train().latency is None
    assert "has no latency" in capsys.readouterr().err


def test_compare_takes_the_one_pair_that_can_be_compared():
    mine, _, rival = train(), train(protocol="validated"), train("mfcc-knn")
    result = json.loads(cli("compare", "small", "mfcc-knn", "--json").stdout)
    assert result["difference"] == pytest.approx(mine.accuracy - rival.accuracy)


def test_a_slurm_setting_is_given_once():
    flags = "--model", "sffm", "--dataset", "demo", "--slurm", "mem=1G", "--slurm", "mem=2G"
    assert "given twice" in cli("run", *flags, status=2).stderr
