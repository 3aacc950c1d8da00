from dataclasses import replace
from pathlib import Path

import pytest

import escbench
from escbench.registry.discovery import Registry
from escbench.results.entries import group_entries
from escbench.results.statistics import compare
from support.boards import AWKWARD
from support.runs import make_dataset, make_run

ROWS = [
    escbench.Row("base", reported={"sounds": 70.0, "other": 60.25}),
    escbench.Row("good", beats=["base"], reported={"sounds": 80.0}),
    escbench.Row("same", beats=["base", "good"]),
]


@pytest.fixture(scope="module")
def choice():
    return Registry().choose("study", "sffm-fusion")


def findings(choice, dataset, rows=ROWS, **last):
    runs = [
        make_run("a", 0.6, dataset=dataset),
        make_run("b", 0.9, dataset=dataset),
        make_run("c", 0.6, dataset=dataset, **last),
    ]
    entries = {row.label: entry for row, entry in zip(rows, group_entries(runs), strict=True)}
    study = escbench.Study("a", rows, source="Table 9")
    return escbench.Findings(choice, study, entries, {"sounds": "Sounds"}, [], Path("report.html"))


def test_claims_hold_are_reversed_or_are_within_noise(choice):
    claims = findings(choice, make_dataset()).summary()["claims"]
    assert [each["verdict"] for each in claims] == ["holds", "within noise", "reversed"]


def test_the_answer_comes_first_and_a_cut_budget_gives_no_verdict(choice):
    whole = findings(choice, make_dataset()).document().answer
    assert whole.startswith(
        "Of 3 claims, 1 holds, 1 is reversed, 1 is within noise "
        "(10 epochs and 1 seed, in our reading of the paper): good beats"
    )
    shortened = findings(choice, make_dataset(), recipe_epochs=99).summary()["claims"]
    assert [each["verdict"] for each in shortened] == ["holds", "no verdict", "no verdict"]
    rows = [escbench.Row(label) for label in ("base", "good", "same")]
    assert findings(choice, make_dataset(), rows).answer.startswith("good scores highest")


def test_p_values_are_corrected_for_each_distinct_pair(choice):
    found = findings(choice, make_dataset())
    tests = {(a, b): compare(found.entries[a], found.entries[b]) for a, b in found.study.claims}
    pair = min(tests, key=lambda each: tests[each].p_value)
    assert found.differences[pair].p_value / tests[pair].p_value == pytest.approx(3)
    reverse = compare(found.entries[pair[1]], found.entries[pair[0]])
    assert found.differences[pair[::-1]].interval == pytest.approx(reverse.interval)


def test_on_the_paper_s_dataset_only_its_figures_are_shown(choice):
    table = findings(choice, make_dataset("sounds", fold_origin="official")).document().listings[0]
    assert table.header[-2:] == ["p\ncorrected", "reported\nSounds"]
    assert [row[-1] for row in table.rows] == ["70.00%", "80.00%", "-"]
    assert "did not use" not in table.note


@pytest.mark.parametrize(("name", "origin"), [("mine", "official"), ("sounds", "given")])
def test_on_other_data_the_table_says_so(choice, name, origin):
    table = findings(choice, make_dataset(name, fold_origin=origin)).document().listings[0]
    assert table.header[-2:] == ["reported\nSounds", "reported\nother"]
    assert "did not use this dataset" in table.note


def test_a_caveat_of_one_row_is_on_that_row(choice):
    document = findings(choice, make_dataset(), recipe_epochs=99).document()
    assert document.caveats == ["one seed: training noise unknown"]
    labels = [row[0] for row in document.listings[0].rows]
    assert labels == ["base", "good", "same (shortened: 10 of 99 epochs)"]


def test_users_text_stays_text_in_the_report(choice, tmp_path):
    dataset = make_dataset(classes=5).model_copy(update={"classes": [*AWKWARD, r"$\frac$"]})
    rows = [escbench.Row(label) for label in AWKWARD[:3]]
    findings(choice, dataset, rows).document().write(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page
    assert not any(text in page for text in (AWKWARD[0], AWKWARD[3]))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:1], "at least two rows"),
        ([ROWS[0], ROWS[0]], "a label of its own"),
        (ROWS[1:], "no row 'base'"),
        ([ROWS[0], escbench.Row("vain", beats=["vain"])], "cannot beat itself"),
    ],
)
def test_a_faulty_declaration_names_its_fault(rows, message):
    with pytest.raises(escbench.UserError, match=message):
        escbench.Study("a", rows)


def test_a_study_is_judged_by_the_metric_asked_for(choice):
    found = replace(findings(choice, make_dataset()), metric="macro-f1")
    good, base = found.entries["good"], found.entries["base"]
    assert found.summary()["rows"][1]["difference"] == pytest.approx(good.macro_f1 - base.macro_f1)
    assert found.document().listings[0].title == "Macro-F1"
