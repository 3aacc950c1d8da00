"""The core and every built-in compute what was recorded for their versions."""

import json

import pytest

from support import goldens, versions

TRAININGS = goldens.trainings()


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return goldens.write_clips(tmp_path_factory.mktemp("goldens")).parent


@pytest.mark.parametrize("name", TRAININGS)
def test_a_golden_training_gives_its_recorded_outcome(name, clips):
    found = goldens.outcome(goldens.train(TRAININGS[name], clips))
    assert goldens.differences(found, goldens.recorded()[name]) == [], found


def test_the_tables_of_versions_list_the_code_as_it_is():
    for file, table in versions.tables().items():
        assert json.loads(file.read_bytes()) == table, "run `make versions`"


def test_code_that_computes_otherwise_is_not_vouched_for(monkeypatch):
    name = "core, official"
    monkeypatch.setenv("ESCBENCH_CACHE", "")
    monkeypatch.setattr(goldens, "trainings", lambda: {name: TRAININGS[name]})
    monkeypatch.setattr("escbench.training.standardised._CONSTANT", 1e9)
    assert f"changed. If that is meant, raise a version.\n  {name}:" in versions.main([])
