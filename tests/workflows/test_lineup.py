"""`escbench table ENTRY...`"""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import escbench
from escbench.registry.discovery import Registry
from escbench.report import wording
from escbench.report.bibtex import Reference
from escbench.results.run import Credit
from escbench.results.statistics import holm
from escbench.results.store import Store
from support import cli
from support.boards import write_results
from support.runs import make_dataset, make_run

BIRDS = make_dataset("birds", fold_origin="official")
COPY = make_dataset("cars", fold_origin="official").model_copy(update={"edition": "8 kHz copy"})
CREDITS = {
    "model": Credit(title="Rival", citation="Roe, Poe and Low, A rival network, ICX, 2020"),
    "attention": Credit(title="Gate"),
}


def gated(accuracy, attention="gate[hidden=8]", **changes):
    about = {"title": f"rival + {attention}", "credits": CREDITS, "parameters": 440_012}
    return make_run("rival", accuracy, attention=attention, **about | changes)


def grid(text):
    """A Markdown table's cells, by the row's name and the column's heading."""
    head, _, *rows = (line[2:-2].split(" | ") for line in text.splitlines() if line[:1] == "|")
    return {row[0]: dict(zip(head, row, strict=True)) for row in rows}


@pytest.fixture
def runs(home):
    made = [
        *(make_run("rival", 0.6, dataset=each, credits=CREDITS) for each in (BIRDS, COPY)),
        gated(0.9, dataset=BIRDS),
        gated(0.6, dataset=COPY),
        make_run("small", 0.5, dataset=BIRDS, epochs=2, recipe_epochs=10),
    ]
    return [Store(home).save(run) for run in made]


def test_datasets_stand_side_by_side_with_the_best_in_bold_and_stars(runs):
    text = cli("table", "Rival + Gate", "small", "--against", "rival").stdout
    rows = grid(text)
    assert list(rows) == ["Rival", "Rival + Gate", "small"]
    best = wording.figure(runs[2].accuracy)
    assert rows["Rival + Gate"]["BIRDS: Accuracy"] == rf"**{best}** \*"
    assert r"\*" not in rows["Rival + Gate"]["CARS, 8 kHz copy: Accuracy"]
    assert rows["small"]["CARS, 8 kHz copy: Accuracy"] == "-"
    assert [row["Params"] for row in rows.values()] == ["440,000", "440,012", "440,000"]
    for said in "3 comparisons", "with hidden=8", "shortened: 2 of 10 epochs", "one seed":
        assert said in text


def test_p_values_are_those_of_compare_corrected_over_the_whole_table(runs):
    text = escbench.table(["rival + gate", "small"], against="rival", format="csv")
    found = [float(row["p_value"]) for row in csv.DictReader(io.StringIO(text)) if row["p_value"]]
    alone = [escbench.compare(runs[a], runs[b]).p_value for a, b in [(2, 0), (3, 1), (4, 0)]]
    assert found == pytest.approx(holm(alone))


def test_columns_datasets_and_names_are_chosen(runs):
    flags = ["--columns", "macro_f1,reference", "--columns", "p", "--dataset", "BIRDS"]
    text = cli(
        "table", "Ours", "--name", "rival + gate", "Ours", "--against", "rival", *flags
    ).stdout
    rows = grid(text)
    assert list(rows["Ours"]) == ["Method", "Accuracy", "Macro-F1", "Reference", "p", "Notes"]
    assert rows["Rival"]["Reference"] == "Roe et al., 2020"
    assert rows["Ours"]["Reference"] == "Rival: Roe et al., 2020"
    assert "standard recipe; 10 epochs" in text


def test_names_select_among_files_and_python_takes_runs(tmp_path):
    plain, mine = make_run("rival", credits=CREDITS), gated(0.9)
    files = write_results(tmp_path, [plain, mine, make_run("other")])
    expected = cli("table", files, "rival + gate", "--against", "rival").stdout
    assert list(grid(expected)) == ["Rival", "Rival + Gate"]
    assert escbench.table(mine, against=plain) == expected


def test_rows_that_would_read_alike_say_how_they_differ_and_can_be_named_so(home):
    made = [
        gated(0.8),
        gated(0.8, "gate[hidden=9]"),
        gated(0.8, recipe="other"),
        gated(0.8, epochs=3),
    ]
    for run in made:
        Store(home).save(run)
    names = list(grid(escbench.table("Rival + Gate")))
    assert "Rival + Gate (hidden=8, standard recipe, 3 epochs)" in names
    assert {escbench.find_entry(name).id for name in names} == {run.entry for run in made}


def test_the_baseline_is_the_one_that_was_trained_alike(home):
    for run in gated(0.8, recipe="other"), make_run("rival"), make_run("rival", recipe="other"):
        Store(home).save(run)
    assert "All rows: other recipe" in escbench.table("rival + gate", against="rival")


def test_what_does_not_rank_together_is_not_bold_or_tested_together(home):
    made = [
        *(make_run("a", 0.5), make_run("b", 0.7), make_run("some", 1.0, folds=[1])),
        *(make_run("big", 0.95, pretraining="videos"), make_run("a", protocol="shuffled-clips")),
    ]
    for run in made:
        Store(home).save(run)
    text = escbench.table(against="a")
    assert [name for name, row in grid(text).items() if "**" in row["Accuracy"]] == ["b"]
    assert grid(text)["some"]["Difference"] == ""
    for said in (
        "1 of 5 folds only",
        "not tested",
        "pretrained on videos",
        "from scratch is in bold",
    ):
        assert said in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing"], "No stored run"),
        (["lost/results"], "There is no file or folder"),
        (["rival", "--columns", "size"], "There is no column 'size'"),
        (["rival", "--columns", "p"], "needs a baseline"),
        (["rival", "--dataset", "fish"], "Choose among"),
        (["rival", "--view", "papers"], "Leave --view out"),
        (["rival", "small", "--name", "small", "Rival"], "one name"),
        (["rival", "--name", "small", "Tiny"], "must be one row"),
    ],
)
def test_mistakes_are_explained(runs, arguments, message):
    assert message in cli("table", *arguments, status=1).stderr


def test_an_evaluation_is_never_shown_with_its_clean_score(runs):
    with pytest.raises(escbench.UserError, match="not evaluations"):
        escbench.table(escbench.evaluate("small"))


@given(st.lists(st.integers(0, 10**12) | st.integers(999_000, 1_001_000) | st.none()))
def test_different_costs_never_print_alike(numbers):
    assert len(set(wording.costs(numbers))) == len(set(numbers))


def test_costs_get_only_the_digits_that_they_need():
    assert wording.costs([423_010, 1_500_000, None]) == ["423 k", "1.5 M", "unknown"]
    assert wording.costs([423_010, 423_210]) == ["423.0 k", "423.2 k"]


def test_references_hold_what_the_plugins_state_and_no_more(runs):
    assert escbench.table("rival + gate", format="bibtex") == (
        "% the model Rival\n@misc{roe2020rival,\n  author = {Roe and Poe and Low},\n"
        "  title = {{A rival network}},\n  howpublished = {ICX},\n  year = {2020},\n}\n"
    )
    for text in "Doe, J. and Roe, R., A title, 2020", "Unpublished", "Doe (2020). A title.":
        assert Reference.of(text) == Reference(note=text)
    stated = {each.traits.get("citation") for each in Registry().components()} - {"", None}
    assert [text for text in stated if not Reference.of(text).title] == []
