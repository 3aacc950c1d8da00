"""The board's page of noise and other conditions."""

import numpy as np

from escbench.report.board import contests
from escbench.results.evaluation import ConditionRecord, RunEvaluation, predictions_in
from escbench.studies.conditions import evaluated, under_conditions
from support.boards import catalogue
from support.runs import make_part, make_run

CLIP = np.arange(200)


def under(run, name, right, files="", **options):
    """An evaluation of the run in which so many of the 200 clips are right."""
    label = name + "".join(f"[{key}={value}]" for key, value in options.items())
    fields = dict(make_part(name)) | {"label": label, "options": options}
    clean, answers = RunEvaluation.as_stored(run), make_run(correct=right > CLIP)
    folds = [
        own.model_copy(update=predictions_in(new))
        for own, new in zip(clean.folds, answers.folds, strict=True)
    ]
    condition = ConditionRecord(**fields, files=files, response={})
    return clean.model_copy(update={"condition": condition, "folds": folds})


def page(runs, evaluations):
    (contest,) = contests(runs, catalogue())
    return under_conditions(contest, evaluated(contest, evaluations))


def scores(listing):
    return [[cell.split()[0] for cell in row] for row in listing.rows]


def test_entries_with_different_conditions_share_a_page():
    a, b, idle = (make_run(name, correct=CLIP < 180) for name in ("a", "b", "idle"))
    found = [under(a, "noise", 60, snr=0), under(a, "noise", 140, snr=20), under(b, "echo", 20)]
    document = page([a, b, idle], [*found, under(b, "noise", 120, snr=20)])
    noise, other = document.details
    assert noise.header == ["", "clean", "20 dB", "0 dB"]
    assert scores(noise) == [["a", "90.0", "70.0", "30.0"], ["b", "90.0", "60.0", "-"]]
    assert (other.header[2:], scores(other)) == (["echo"], [["b", "90.0", "10.0"]])
    assert document.answer == (
        "Under noise at 20 dB, the models score 60.0% to 70.0%, against 90.0% on clean audio."
    )
    assert document.commands[-1].endswith("--condition echo --condition 'noise[snr=20]'")
    assert "data:image/png" in document.html()


def test_only_the_seeds_that_were_evaluated_count_and_the_page_says_so():
    runs = [make_run(seed=seed, correct=100 + 80 * seed > CLIP) for seed in (0, 1)]
    document = page(runs, [under(runs[1], "echo", 20)])
    assert scores(document.details[0]) == [["tiny", "90.0", "10.0"]]
    assert "one seed: training noise unknown" in document.caveats
    assert not document.pictures


def test_another_version_of_a_condition_is_never_shown_beside_the_first(capsys):
    a, b = make_run("a"), make_run("b")
    document = page([a, b], [under(a, "street", 90), under(b, "street", 190, files="other")])
    assert [row[0] for row in document.details[0].rows] == ["a"]
    assert "another version of 'street'" in capsys.readouterr().err


def test_recipes_that_are_all_shortened_say_so_whatever_their_full_length():
    runs = [make_run(f"m{full}", recipe_epochs=full) for full in (50, 99)]
    assert "shortened recipe" in page(runs, [under(run, "echo", 20) for run in runs]).caveats
