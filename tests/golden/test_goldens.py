"""The core and every built-in compute what was recorded for their versions."""

import pytest

from support import goldens

TRAININGS = goldens.trainings()


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return goldens.write_clips(tmp_path_factory.mktemp("goldens")).parent


@pytest.mark.parametrize("name", TRAININGS)
def test_a_golden_training_gives_its_recorded_outcome(name, clips):
    found, expected = goldens.outcome(TRAININGS[name], clips), goldens.recorded()[name]
    assert goldens.differences(found, expected) == [], found
