"""A final model takes its estimate and its temperature from a test of the same settings."""

import json
import shutil

import numpy as np
import pytest

import escbench
from escbench.results.calibration import calibrated, temperature_of
from escbench.results.layout import RunFiles
from support import cli

MODEL, SETUP = "mfcc-knn", {"executor": "inline", "threads": 1}


def train(model=MODEL, **options):
    return escbench.run(model, "demo", **SETUP | options)[0]


def test_a_final_model_and_its_file_are_calibrated_and_a_fold_is_not(home, tmp_path):
    tested, final = train(), train(protocol="final")
    shared = shutil.copy(RunFiles(home, final.id).weights(0), tmp_path / "shared.safetensors")
    model, elsewhere = escbench.load_model(final), escbench.load_model(shared, home=tmp_path)
    assert model.temperature == elsewhere.temperature == temperature_of([tested]) != 1
    for raw in {"fold": 1}, {}:
        assert escbench.load_model(tested, **raw).temperature is None

    clip = escbench.load_dataset("demo").paths[0]
    found = model.predict(clip, top=6).top
    model.temperature = None
    raw = np.array([each.probability for each in model.predict(clip, top=6).top])
    expected = calibrated(raw, elsewhere.temperature)
    assert [each.probability for each in found] == pytest.approx(expected)


def test_only_the_same_settings_calibrate_and_they_may_run_later(capsys):
    final = train(protocol="final")
    train(f"{MODEL}[neighbours=3]", folds=1)
    train(protocol="shuffled-clips", folds=1)
    assert escbench.load_model(final).temperature is None
    assert "not calibrated" in capsys.readouterr().err
    tested = train()
    assert escbench.load_model(final).temperature == temperature_of([tested])


def test_a_final_run_shows_an_estimate_and_no_score():
    final = train(protocol="final")
    assert escbench.summaries()[0]["estimate"] is None
    assert "none: run the same settings" in cli("show", final.id).stdout

    tested = train(folds=[1, 2])
    shown = json.loads(cli("show", final.id, "--json").stdout)
    assert (shown["accuracy"], shown["calibration"]) == (None, None)
    assert (shown["estimate"]["entry"], shown["estimate"]["accuracy"]) == (
        tested.entry,
        tested.accuracy,
    )
    again = "run", "--model", MODEL, "--dataset", "demo", "--protocol", "final"
    for command in ["show", final.id], ["results"], again:
        after = cli(*command).stdout.partition("estimate")[2]
        assert f"{tested.accuracy:.2%}" in after
        assert "2 of 5 folds only" in after
