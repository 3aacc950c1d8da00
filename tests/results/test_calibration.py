"""Temperature scaling."""

import json

import numpy as np
import pytest

from escbench.results.calibration import (
    Calibration,
    Reliability,
    calibrated,
    cross_calibrated,
    fit_temperature,
)
from escbench.results.store import Store
from support import cli
from support.runs import make_run


def overconfident(temperature, clips=4000, seed=0):
    """Probabilities that this temperature makes true, and labels drawn from the true ones."""
    random = np.random.default_rng(seed)
    true = random.dirichlet(np.full(5, 2.0), clips)
    labels = (true.cumsum(1) < random.random((clips, 1))).sum(1)
    return calibrated(true, 1 / temperature), labels


@pytest.mark.parametrize("temperature", [0.5, 1, 2.5])
def test_a_known_temperature_is_recovered(temperature):
    assert fit_temperature(*overconfident(temperature)) == pytest.approx(temperature, rel=0.08)


def test_a_few_right_answers_do_not_make_a_model_certain():
    probabilities = np.eye(2)[[0, 1] * 4]
    temperature = fit_temperature(probabilities, probabilities.argmax(1))
    assert calibrated(probabilities, temperature).max() == pytest.approx(0.9, abs=1e-3)


def test_the_error_and_the_thresholds_match_a_worked_example():
    confidence, right = np.array([0.95, 0.95, 0.65, 0.65, 1.0]), np.array([1, 0, 1, 1, 1], bool)
    found = Reliability.of(confidence, right)
    assert found.error == pytest.approx((abs(2.9 - 2) + abs(1.3 - 2)) / 5)
    assert found.thresholds[:2] == [(0.5, 1, 0.8), (0.7, 0.6, pytest.approx(2 / 3))]
    assert Reliability.of(confidence / 3, right).thresholds[0] == (0.5, 0, None)


def test_a_folds_labels_play_no_part_in_its_own_calibration():
    run = make_run()
    own = len(run.folds[0].clips)
    pairs = zip(run.dataset.labels, run.dataset.folds, strict=True)
    labels = [(label + (fold == 1)) % 10 for label, fold in pairs]
    other = run.model_copy(update={"dataset": run.dataset.model_copy(update={"labels": labels})})
    before, after = cross_calibrated(run), cross_calibrated(other)
    assert np.array_equal(before[:own], after[:own])
    assert not np.allclose(before[own:], after[own:])


def test_show_calibrates_only_where_there_are_other_folds(home):
    whole, part = (Store(home).save(make_run(seed=n, folds=f)) for n, f in enumerate([None, [2]]))
    shown, alone = (
        json.loads(cli("show", run.id, "--json").stdout)["calibration"] for run in (whole, part)
    )
    assert shown["calibrated"]["error"] == Calibration.of(whole).calibrated.error
    assert shown["raw"]["thresholds"][0] == {
        "min_probability": 0.5,
        "coverage": 1,
        "accuracy": whole.accuracy,
    }
    assert alone["calibrated"] is None
    assert "from the other folds" in cli("show", whole.id).stdout
    assert "calibrated" not in cli("show", part.id).stdout
