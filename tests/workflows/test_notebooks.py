"""Results in a notebook, and curves in TensorBoard."""

import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import escbench
from escbench.execution.local import InProcess
from support import cli
from support.datasets import class_folders
from support.plugins import PLUGINS
from support.studies import QUICK, write_plugin
from support.training import train

MARKUP = "<img src=x>"


@pytest.fixture(autouse=True)
def no_latency(monkeypatch):
    monkeypatch.setattr(InProcess, "measure", lambda *_: {})


def tune(**given):
    search = {"recipe": "standard[lr=1e-3..1e-2,batch=64]", "trials": 2, "folds": 1}
    return escbench.tune("small", "demo", **QUICK | search | given, plugins=PLUGINS)


def test_predictions_and_typed_options_make_data_frames():
    plain = train(epochs=1, folds=[1, 2])
    clips = pd.DataFrame(escbench.prediction_rows("small"))
    assert clips.groupby("fold").correct.mean().tolist() == [f.accuracy for f in plain.folds]
    assert (clips.filter(like="p(").idxmax(axis=1) == "p(" + clips.predicted + ")").all()

    (tuned,) = tune()
    chosen = tuned.folds[0].tuning.chosen["recipe.lr"]
    options = pd.DataFrame(escbench.option_rows([plain, tuned]))
    assert options["recipe.lr"].tolist() == [1e-3, 1e-3, chosen]
    assert options["recipe.batch"].tolist() == [32, 32, 64]
    assert options["recipe.batch"].dtype == int
    trials = pd.DataFrame(escbench.trial_rows(tuned))
    assert (len(trials), trials[trials.chosen]["recipe.lr"].item()) == (2, chosen)
    assert f"lr={chosen}" in tuned._repr_html_()
    assert f"lr={chosen}" in cli("show", tuned.id).stdout


def test_runs_and_comparisons_display_as_escaped_tables():
    runs = escbench.run(
        ["small", f"small[quirk={MARKUP}]"], "demo", **QUICK, folds=1, plugins=PLUGINS
    )
    for shown in (runs, runs[1], escbench.compare(*runs)):
        html = shown._repr_html_()
        assert "<table>" in html and "&lt;img src=x&gt;" in html and MARKUP not in html
        assert f"{runs[1].accuracy:.2%}" in html and "1 of 5 folds only" in html


def test_a_study_displays_as_escaped_tables(tmp_path):
    @escbench.study("marked")
    def marked():
        return escbench.Study(
            "speck", [escbench.Row("plain"), escbench.Row(MARKUP, attention="negate")]
        )

    found = escbench.run_study(
        "marked",
        class_folders(tmp_path / "a"),
        folds=1,
        seeds=0,
        plugins=[write_plugin(tmp_path), marked],
        **QUICK,
    )
    html = found._repr_html_()
    assert "<td>&lt;img src=x&gt;" in html and MARKUP not in html


@pytest.mark.parametrize("protocol", ["official", "validated"])
def test_the_epoch_hook_gets_the_validation_score_and_never_the_test_score(protocol):
    heard = []

    @escbench.hook
    def escbench_epoch_ended(title, settings, validation):
        heard.append((title, settings.model.name, validation))

    run = train(epochs=1, protocol=protocol, plugins=[PLUGINS, escbench_epoch_ended])
    ((title, model, validation),) = heard
    assert (title.startswith("small on demo"), model) == (True, "small")
    assert validation == pytest.approx(run.folds[0].curve[0].validation_accuracy, abs=1e-4)
    assert (validation is None) == (protocol == "official")


def test_tensorboard_gets_each_trial_and_the_winner(tmp_path, monkeypatch):
    monkeypatch.setenv("ESCBENCH_TENSORBOARD", str(tmp_path))
    (fold,) = tune(epochs=2)[0].folds
    logs = {each.parent.name: EventAccumulator(str(each)).Reload() for each in tmp_path.glob("*/*")}
    (winner,) = (log for name, log in logs.items() if "trial" not in name)
    losses = [each.value for each in winner.Scalars("loss/train")]
    assert losses == pytest.approx([each.train_loss for each in fold.curve], abs=1e-4)
    for trial in fold.tuning.trials:
        (log,) = (log for name, log in logs.items() if f"trial {trial.number}" in name)
        checks = [each.value for each in log.Scalars("accuracy/validation")]
        assert checks == pytest.approx(trial.checks, abs=1e-4)
