import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from escbench import UserError
from escbench.results import estimate, metrics
from escbench.results.entries import group_entries
from escbench.results.settings import Code
from escbench.results.statistics import compare, holm
from support.runs import make_dataset, make_part, make_run
from support.simulation import LONG_TAIL, ONE_RARE, World


def entry(*arguments, seeds=(0,), **options):
    return group_entries(make_run(*arguments, seed=seed, **options) for seed in seeds)[0]


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.parametrize(
    "world", [World(1, 0), World(2, 0.1), World(3, 0.1), World(5, 0.2)], ids=repr
)
def test_intervals_cover_the_truth_and_the_paired_test_keeps_its_level(world):
    covered, false_positives = world.calibration(400)
    assert 0.93 <= covered <= 0.97
    assert 0.02 <= false_positives <= 0.07


@pytest.mark.parametrize("metric", ["balanced-accuracy", "macro-f1"])
@pytest.mark.parametrize("world", [World(2, 0.05, LONG_TAIL), World(1, 0, ONE_RARE)])
def test_they_do_so_for_class_means_where_some_classes_are_rare(world, metric):
    covered, false_positives = world.calibration(150, metric)
    assert covered >= 0.93
    assert false_positives <= 0.05


def test_the_variance_is_the_jackknifes_of_scikit_learns_score():
    found = entry(dataset=make_dataset(clips=90, classes=3, per_recording=3), accuracy=0.6)
    (answers,) = found.answers
    kept = [answers.clips // 3 != recording for recording in range(30)]
    scores = [f1_score(answers.labels[k], answers.predicted[k], average="macro") for k in kept]
    variance = np.square(found.estimate("macro-f1").influence).sum()
    assert variance == pytest.approx(29 * np.var(scores))


def test_a_real_difference_is_found_and_covered():
    rng = np.random.default_rng(0)
    results = [compare(*World(3, 0.05).entries(rng, 2, gap=0.1)) for _ in range(200)]
    assert np.mean([each.significant for each in results]) > 0.85
    assert np.mean([each.interval[0] <= 0.1 <= each.interval[1] for each in results]) > 0.92


@pytest.mark.parametrize("clips", [1000, 10_000])
def test_independent_clips_give_the_binomial_interval(clips, monkeypatch):
    monkeypatch.setattr(estimate, "MAX_CELLS", 20_000)  # the larger set is bundled
    found = entry(dataset=make_dataset(clips=clips, per_recording=1))
    error = np.sqrt(found.accuracy * (1 - found.accuracy) / clips)
    assert width(found.interval) == pytest.approx(2 * 1.96 * error, rel=0.06)


def test_copies_of_a_clip_are_no_more_evidence():
    correct = np.random.default_rng(0).random(200) < 0.8
    single = entry(dataset=make_dataset(clips=200, per_recording=1), correct=correct)
    copied = entry(dataset=make_dataset(clips=1600, per_recording=8), correct=correct.repeat(8))
    assert copied.interval == pytest.approx(single.interval)


def test_a_perfect_score_is_still_uncertain():
    low, high = entry(accuracy=1).interval
    assert 0.95 < low < 0.97
    assert high == pytest.approx(1)


def test_one_recording_proves_nothing():
    dataset = make_dataset(clips=10, per_recording=10)
    a, b = entry("a", 1, dataset=dataset), entry("b", 0, dataset=dataset)
    assert (a.interval, compare(a, b).interval, compare(a, b).p_value) == ((0, 1), (-1, 1), 1)


@pytest.mark.parametrize(("wins", "significant"), [(0, False), (4, False), (12, True)])
def test_pairing_weighs_only_the_clips_that_differ(wins, significant):
    dataset, clip = make_dataset(clips=400, per_recording=1), np.arange(400)
    a = entry("a", dataset=dataset, correct=clip < 300 + wins)
    b = entry("b", dataset=dataset, correct=clip < 300)
    assert a.interval[0] < b.accuracy
    assert compare(a, b).significant == significant


@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 3), st.integers(10, 90))
def test_a_comparison_is_symmetric_and_agrees_with_its_interval(first, second, seeds, clips):
    options = {"dataset": make_dataset(clips=clips), "recipe": None}
    a, b = entry("a", first, seeds=range(seeds), **options), entry("b", second, **options)
    forward, back = compare(a, b), compare(b, a)
    assert (back.difference, back.p_value) == pytest.approx((-forward.difference, forward.p_value))
    assert forward.significant == (not forward.interval[0] <= 0 <= forward.interval[1])
    assert 0 <= a.interval[0] <= a.accuracy + 1e-9 <= a.interval[1] + 2e-9 <= 1 + 2e-9
    assert metrics.get("accuracy").score(a.answers[0].counts()) == pytest.approx(a.runs[0].accuracy)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"folds": [1, 3]}, "different clips"),
        ({"folds": [1, 2], "protocol": "development"}, "different clips"),
        ({"folds": [1, 2], "dataset": make_dataset("other")}, "different data"),
    ],
)
def test_entries_on_other_clips_are_never_paired(other, cause):
    with pytest.raises(UserError, match=cause):
        compare(entry("a", folds=[1, 2]), entry("b", **other))


def test_a_plugin_attention_is_not_reported_as_a_change_to_the_model():
    def released(name):
        return make_part(name).model_copy(update={"code": Code(version=1)})

    def sffm(attention, built):
        run = make_run(released("sffm"))
        changes = {"features": released("logmel"), "attention": attention, "built": built}
        settings = run.settings.model_copy(update=changes)
        return group_entries([run.model_copy(update={"settings": settings})])[0]

    plain, gated = sffm(released("none"), ""), sffm(make_part("gate"), "aaaa")
    assert compare(plain, gated).settings == {"attention": ("none", "gate")}
    reconfigured = compare(gated, sffm(make_part("gate"), "bbbb")).settings
    assert list(reconfigured) == ["attention"]
    assert reconfigured["attention"][1].endswith("built as bbbb)")


def test_every_setting_that_differs_is_named():
    edited = make_part("tiny").model_copy(update={"code": Code(edits="0" * 16)})
    other = entry(edited, attention="se", recipe=None, protocol="shuffled-clips", seeds=[0, 1])
    settings = compare(entry(), other).settings
    assert settings.pop("model")[1] == "tiny (code 00000000)"
    assert settings == {
        "attention": ("none", "se"),
        "recipe": ("standard", "none"),
        "epochs": ("10", "none"),
        "protocol": ("official", "shuffled-clips"),
    }


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([]).tolist() == []
