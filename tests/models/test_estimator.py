import warnings

import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import escbench


@pytest.mark.parametrize(
    ("estimator", "messages"), [(RandomForestClassifier(2), 0), (LogisticRegression(max_iter=1), 1)]
)
def test_scikit_learns_warnings_do_not_reach_the_terminal(capfd, estimator, messages):
    state = {
        "vectors": torch.arange(90.0).view(30, 3),
        "labels": torch.arange(30) % 20,  # so many classes that scikit-learn suspects a regression
        "seed": torch.tensor(0),
    }
    with warnings.catch_warnings(record=True, action="always") as escaped:
        escbench.Estimator(estimator).load(state, torch.device("cpu"))
    assert escaped == []
    assert capfd.readouterr().err.count("before it converged") == messages
