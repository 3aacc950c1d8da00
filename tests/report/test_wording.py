import pytest

from escbench.report import wording
from escbench.results.entries import group_entries
from escbench.results.summary import summary
from support.runs import make_dataset, make_run


@pytest.mark.parametrize(
    ("word", "value", "text"),
    [
        (wording.count, 0, "0"),
        (wording.count, 441_234, "441 k"),
        (wording.count, 999_999, "1 M"),
        (wording.count, 26_543_210, "26.5 M"),
        (wording.size, 1_500_000_000, "1.5 GB"),
        (wording.duration, 9.96, "10 s"),
        (wording.duration, 150, "2.5 min"),
        (wording.duration, 1500, "25 min"),
        (wording.duration, 9000, "2.5 h"),
        (wording.milliseconds, 1234.5, "1230 ms"),
        (wording.percent, None, "-"),
        (wording.points, -0.0001, "+0.0"),
        (wording.p_value, 1e-9, "p < 0.001"),
    ],
)
def test_figures(word, value, text):
    assert word(value) == text


def test_a_plain_run_has_no_caveats():
    assert make_run().caveats == []


def test_every_caveat_is_said():
    options = {"dataset": make_dataset(fold_origin="generated"), "reconstruction": True}
    run = make_run(folds=[1, 2], recipe_epochs=99, **options).model_copy(update={"imported": True})
    notes = [
        "2 of 5 folds only",
        "shortened: 10 of 99 epochs",
        "generated folds",
        "reconstruction",
        "imported",
    ]
    assert run.caveats == summary(run)["caveats"] == notes
    [entry] = group_entries([run, make_run(seed=1, folds=[3], **options)])
    seeds = ["one seed: training noise unknown", "1 seed on other folds left out"]
    assert wording.entry_caveats(entry) == notes + seeds


def test_a_half_rounds_up_whatever_its_last_bit():
    shares = 0.9125, 0.9025, (0.95 + 0.945 + 0.9475) / 3
    assert list(map(wording.percent, shares)) == ["91.3%", "90.3%", "94.8%"]
