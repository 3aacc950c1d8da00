"""Temperature scaling."""

import numpy as np
import pytest

from escbench.results.calibration import calibrated, fit_temperature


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
