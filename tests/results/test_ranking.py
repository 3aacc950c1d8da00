import numpy as np
import pytest

from escbench import UserError
from escbench.results.entries import group_entries
from escbench.results.ranking import ASSUMED_SEED_SPREAD, LEAST_SEED_SPREAD, borrowed_noise, rank
from support.runs import make_dataset, make_run
from support.simulation import World


def borrowed_spread(estimates):
    return pytest.approx(borrowed_noise(estimates).variance ** 0.5, rel=0.01)


def test_each_entry_has_a_plain_place_and_a_range():
    scores = {"poor": 0.3, "good": 0.7, "as-good": 0.7, "best": 0.97}
    entries = group_entries(make_run(*each) for each in scores.items())
    ranked = rank(entries)
    assert [(e.rank, e.best, e.worst) for e in ranked] == [
        (1, 1, 1),
        (2, 2, 3),
        (3, 2, 3),
        (4, 4, 4),
    ]
    assert [ranked[i].entry.about.title for i in (0, 3)] == ["best", "poor"]
    assert rank(reversed(entries)) == ranked


def test_only_equal_scores_share_a_place():
    clip = np.arange(200)
    runs = [make_run("a", correct=clip < 150), make_run("b", correct=clip >= 50)]
    ranked = rank(group_entries([*runs, make_run("c", correct=clip < 149)]))
    assert [each.rank for each in ranked] == [1, 1, 3]


@pytest.mark.parametrize(("count", "gap"), [(5, 0.02), (40, 0.005), (15, 0)])
def test_ranges_cover_the_true_place(count, gap):
    unstable = World(seeds=3, seed_shift=0.1)
    assert min(unstable.place_coverage(300 // count, count, gap, with_one_seed=(0, 1))) >= 0.95


def test_one_seed_borrows_the_spread_of_entries_with_several():
    dataset = make_dataset(clips=2000)
    scores = [("erratic", 0.4, 0), ("erratic", 0.2, 1), ("a", 0.9, 0), ("b", 0.8, 0)]
    erratic, *single = group_entries(make_run(*each, dataset=dataset) for each in scores)
    assert borrowed_spread([each.estimate() for each in single]) == ASSUMED_SEED_SPREAD
    pooled = np.hypot(erratic.seed_spread, ASSUMED_SEED_SPREAD) / np.sqrt(2)
    assert borrowed_spread([erratic.estimate()]) == pooled
    assert 1 <= borrowed_noise([erratic.estimate()]).freedom < 1.2
    assert rank(single)[0].worst == 1
    assert rank([erratic, *single])[0].worst > 1


def test_it_takes_several_stable_seeds_to_lower_the_borrowed_spread():
    def lent_by(seeds):
        runs = (make_run(seed=seed, correct=np.arange(200) < 150) for seed in range(seeds))
        return borrowed_noise([group_entries(runs)[0].estimate()]).variance

    assert ASSUMED_SEED_SPREAD**2 > lent_by(2) > lent_by(4) > lent_by(8) == LEAST_SEED_SPREAD**2


def test_protocols_and_folds_are_never_mixed():
    with pytest.raises(UserError, match="never ranked together"):
        rank(group_entries([make_run(), make_run(protocol="validated")]))
    with pytest.raises(UserError, match="different clips"):
        rank(group_entries([make_run(), make_run("other", folds=[1])]))
    assert rank([]) == []
