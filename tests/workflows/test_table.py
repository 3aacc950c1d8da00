import csv
import io

import pytest
from markdown_it import MarkdownIt

import escbench
from escbench.results.store import Store
from support import cli
from support.boards import AWKWARD, paper, timed, write_results
from support.latex import compiled
from support.runs import make_dataset, make_run

NAMES = [*AWKWARD, "a|b", "[x](javascript:alert(1))", r"*\input{x}~^$#", "@SUM(1)", "Öçőą 声音"]


@pytest.fixture
def awkward(home):
    for name in NAMES:
        Store(home).save(make_run(name, citation=name, pretraining=name, recipe_epochs=20))

    @escbench.reported("awkward")
    def rows():
        return [paper(method=n, authors=n, note=n, citation=n, url=n) for n in NAMES]

    return rows


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_csv_has_the_figures_as_numbers_and_the_caveats(tmp_path):
    dataset = make_dataset(fold_origin="generated")
    runs = [make_run("a", 0.9, seed, dataset=dataset, recipe_epochs=50) for seed in (0, 1)]
    partial = make_run("b", dataset=dataset, folds=[1], reconstruction=True)
    files = write_results(tmp_path, [*runs, partial])
    a, b = read_csv(cli("table", files, "--format", "csv").stdout)
    assert float(a["accuracy"]) == pytest.approx((runs[0].accuracy + runs[1].accuracy) / 2)
    assert float(a["interval_low"]) < float(a["accuracy"]) < float(a["interval_high"])
    assert (a["rank"], a["seeds"], b["rank"]) == ("1", "2", "")
    assert a["caveats"] == "shortened: 10 of 50 epochs; generated folds"
    assert all(part in b["caveats"] for part in ("1 of 5 folds", "reconstruction", "one seed"))


def test_a_table_shows_latency_on_one_hardware_only(tmp_path):
    runs = [timed(make_run(name), cpu=7) for name in "ab"] + [timed(make_run("c"), gpu=123)]
    text = escbench.table(write_results(tmp_path, runs))
    assert "Latency on Test CPU" in text
    assert (text.count("7 ms"), text.count("123 ms")) == (2, 0)


@pytest.mark.parametrize(("view", "column"), [("rankings", "model"), ("papers", "method")])
def test_no_csv_cell_is_a_formula(awkward, view, column):
    rows = read_csv(escbench.table(format="csv", view=view, plugins=[awkward]))
    assert {row[column].removeprefix("'") for row in rows} >= set(NAMES)
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "@"))]


@pytest.mark.parametrize("view", ["rankings", "papers"])
def test_markdown_renders_names_as_they_are(awkward, view):
    tokens = MarkdownIt().enable("table").parse(escbench.table(view=view, plugins=[awkward]))
    pieces = [piece for token in tokens for piece in token.children or []]
    assert {piece.type for piece in pieces} == {"text"}
    assert {piece.content for piece in pieces} >= set(NAMES)


def test_latex_compiles_and_keeps_names_as_text(awkward, home, tmp_path):
    for number in range(80):
        Store(home).save(make_run(f"model{number}"))
    body = "".join(
        escbench.table(format="latex", view=view, plugins=[awkward])
        for view in ("rankings", "papers")
    )
    assert r"a\_b \& 5\%" in body
    assert r"\input" not in body
    assert "shortened" in body
    chosen = escbench.table(format="latex", against="a|b", columns="reference,recipe")
    assert "Float too large" not in compiled(body + chosen, tmp_path)


def test_references_compile_and_stay_text(awkward, home, tmp_path):
    hostile = r"Doe and R\oe, A } title { with @misc{x \input{x} 5%, The $ Venue, 2020"
    Store(home).save(make_run("hostile", citation=hostile))
    views = (escbench.table(format="bibtex", view=v, plugins=[awkward]) for v in (None, "papers"))
    for text, count in zip(views, (len(NAMES) + 1, len(NAMES)), strict=True):
        compiled("", tmp_path, references=text)
        items = (tmp_path / "paper.bbl").read_text("utf-8")
        assert items.count(r"\bibitem") >= count
        assert r"\input" not in items


def test_nothing_to_show_is_explained(home):
    assert "no runs yet" in cli("table", status=1).stderr
    Store(home).save(make_run())
    assert "--recipe standard" in cli("table", "--view", "equal-training", status=1).stderr
    with pytest.raises(escbench.UserError, match="markdown, latex, csv"):
        escbench.table(format="pdf")
