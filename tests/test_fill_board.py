"""`make board`: which rows it wants, and how it spends its hours."""

import importlib.util
import subprocess
import sys
import time
from dataclasses import replace

import pytest

import escbench
from support import ROOT

SCRIPT = ROOT / "leaderboard" / "fill.py"
_spec = importlib.util.spec_from_file_location("fill", SCRIPT)
fill = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(fill)
Want = fill.Want


def wanted(model, *published):
    files = [file for pattern in published for file in fill.RESULTS.glob(f"esc10-{pattern}.json")]
    rows = fill.missing_rows("esc10", model, [0, 1, 2], escbench.verify(files) if files else [])
    return {(row.recipe, row.seeds): row.want for row in rows}


def row(model, want, seconds, seeds=(0,)):
    is_first = want <= Want.FIRST_ROW
    return fill.Row("demo", model, "paper", seeds, want, is_first, epochs=100, seconds=seconds)


@pytest.fixture(autouse=True)
def a_price_by_the_epoch(monkeypatch):
    def priced(rows):
        return [replace(row, seconds=row.seconds * row.shortened_to / row.epochs) for row in rows]

    monkeypatch.setattr(fill, "priced", priced)


def test_a_model_without_a_row_wants_equal_training_first():
    assert wanted("m5") == {
        ("standard", (0,)): Want.FIRST_ROW,
        ("paper", (0,)): Want.OWN_RECIPE,
        ("standard", (1, 2)): Want.MORE_SEEDS,
        ("paper", (1, 2)): Want.MORE_SEEDS,
    }


def test_published_rows_are_skipped():
    assert ("standard", (0,)) not in wanted("m5", "m5-seed0-892c7d45")
    assert wanted("mfcc-forest", "mfcc-forest-*") == {}


def test_a_shortened_run_an_ablation_or_a_leaky_protocol_is_no_row():
    others = "sffm-seed0-b9c8c7f7", "sffm-seed0-4af0e985", "sffm-seed0-04e4d860"
    assert wanted("sffm", *others)["paper", (0,)] == Want.HEADLINE


def test_the_budget_goes_to_the_most_wanted_and_then_the_cheapest():
    rows = [
        row("seeds", Want.MORE_SEEDS, 10),
        row("dear", Want.OWN_RECIPE, 45),
        row("dear", Want.MORE_SEEDS, 1, seeds=(1,)),
        row("untimed", Want.FIRST_ROW, None),
        row("cheap", Want.OWN_RECIPE, 20),
        row("headline", Want.HEADLINE, 50),
    ]
    chosen, left_out = fill.choose(rows, 100)
    assert [each.model for each in chosen] == ["headline", "cheap", "seeds", "untimed"]
    assert [each.model for each in left_out] == ["dear", "dear"]


def test_only_a_model_without_any_row_is_shortened():
    rows = [
        row("rowless", Want.FIRST_ROW, 200),
        row("hopeless", Want.FIRST_ROW, 5000),
        row("has-a-row", Want.OWN_RECIPE, 200),
    ]
    (chosen,), left_out = fill.choose(rows, 100)
    assert "rowless on demo, paper, seed 0, shortened: 25 of 100 epochs" in str(chosen)
    assert left_out == rows


def test_the_hours_are_a_hard_limit(capsys):
    with fill.stopping_after(0.05):
        time.sleep(30)
    assert "Stopped" in capsys.readouterr().err


def test_the_board_fills_itself_and_then_wants_nothing(tmp_path, monkeypatch, capsys):
    words = ["--out", str(tmp_path), "--dataset", "demo", "--model", "mfcc-knn", "--seeds", "0"]
    plan = subprocess.check_output([sys.executable, SCRIPT, *words, "--hours", "1"], text=True)
    assert "first row       mfcc-knn on demo, paper, seed 0" in plan
    assert [run.settings.model.name for run in escbench.verify(tmp_path)] == ["mfcc-knn"]
    monkeypatch.setattr(sys, "argv", ["fill.py", *words, "--dry-run"])
    monkeypatch.setattr(fill, "keep_freed_memory", lambda: None)
    assert fill.main() == 0
    assert "To train: 0 rows" in capsys.readouterr().out
