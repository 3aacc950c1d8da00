"""Scores that could mislead, wherever they are printed."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import escbench
from escbench.report.figures import scores
from escbench.results.entries import group_entries
from escbench.results.store import Store
from escbench.studies.leakage import PROTOCOLS
from support import ROOT, cli
from support.boards import final_run
from support.runs import make_dataset, make_part, make_run

RARE = np.arange(200) >= 190
UNBALANCED = make_dataset(classes=2).model_copy(update={"labels": RARE.astype(int).tolist()})


@pytest.fixture
def lazy_and_fair(home):
    """One always says the common class. The other finds the rare one, and is less accurate."""
    fair = make_run("fair", dataset=UNBALANCED, correct=np.arange(200) >= 38)
    return Store(home).save(make_run("lazy", dataset=UNBALANCED, correct=~RARE)), Store(home).save(
        fair
    )


def test_unbalanced_data_shows_balanced_accuracy_and_the_majority(lazy_and_fair, tmp_path):
    lazy, _ = lazy_and_fair
    index = escbench.leaderboard(out=tmp_path)
    texts = [
        *(cli(*each).stdout for each in [["results"], ["show", "lazy"], ["table"]]),
        cli("compare", "lazy", "fair").stdout,
        index.read_text("utf-8"),
        (tmp_path / "entries" / f"{lazy.entry}.html").read_text("utf-8"),
        scores.provenance(escbench.find_entry("lazy")),
    ]
    for text in texts:
        assert "balanced accuracy" in text.lower()
        assert "50.0" in text
        assert "the largest class has 95.0% of the clips" in text


def test_balanced_data_says_nothing_of_it(home):
    Store(home).save(make_run())
    assert "balanced" not in (cli("results").stdout + cli("table").stdout).lower()


def test_a_clip_that_is_scored_in_several_folds_does_not_unbalance_its_class():
    run = make_run(protocol="shuffled-segments")
    again = {"clips": [0] * 30, "predicted": [0] * 30}
    run = run.model_copy(update={"folds": [*run.folds, run.folds[0].model_copy(update=again)]})
    assert group_entries([run])[0].balance == (0.1, False)


def test_the_metric_decides_who_wins(lazy_and_fair):
    def winner(metric):
        rows = csv.DictReader(io.StringIO(escbench.table(format="csv", metric=metric)))
        return next(rows)["model"]

    assert [winner("accuracy"), winner("balanced-accuracy")] == ["lazy", "fair"]
    flags = "--metric", "balanced-accuracy", "--json"
    found = json.loads(cli("compare", "fair", "lazy", *flags).stdout)
    assert (found["difference"], found["a"]["score"]) == pytest.approx((0.4, 0.9))
    assert found["a"]["accuracy"] == pytest.approx(0.81)
    with pytest.raises(escbench.UserError, match="Choose one of: accuracy, balanced-accuracy"):
        escbench.compare("fair", "lazy", metric="f1")


def test_a_class_without_test_clips_does_not_count():
    dataset = make_dataset().model_copy(update={"labels": [3] * 200})
    (entry,) = group_entries([make_run(dataset=dataset, correct=np.arange(200) < 145)])
    assert entry.score("balanced-accuracy") == pytest.approx(0.725)
    assert entry.macro_f1 == pytest.approx(2 * 0.725 / 1.725)


@pytest.mark.parametrize(("origin", "accuracy"), [("official", 0.8), ("given", 8 / 108)])
def test_only_official_folds_weigh_alike(origin, accuracy):
    folds = [min(clip // 2, 4) + 1 for clip in range(108)]
    dataset = make_dataset(clips=108, fold_origin=origin).model_copy(update={"folds": folds})
    (entry,) = group_entries([make_run(dataset=dataset, correct=np.arange(108) < 8)])
    assert entry.accuracy == pytest.approx(accuracy)
    assert entry.interval[0] < accuracy < entry.interval[1]


def test_a_new_metric_takes_one_file(lazy_and_fair, home, tmp_path):
    copy = shutil.copytree(Path(escbench.__file__).parent, tmp_path / "copy" / "escbench")
    manual = (ROOT / "docs" / "statistics.md").read_text("utf-8")
    source = manual.split("```python\n")[1].partition("```")[0]
    (copy / "results" / "metrics" / "worst_recall.py").write_text(source)
    command = ["compare", "fair", "lazy", "--metric", "worst-recall", "--json", "--home", home]
    printed = subprocess.check_output([sys.executable, "-m", "escbench", *command], cwd=copy.parent)
    found = json.loads(printed)
    assert found["difference"] == found["a"]["worst_recall"] == pytest.approx(0.8)
    assert found["interval"][0] < 0.8 < found["interval"][1]


def test_costs_that_were_not_counted_are_unknown(home):
    Store(home).save(make_run(parameters=None, macs=None))
    for command in ["results"], ["show", "tiny"], ["table"]:
        assert cli(*command).stdout.replace("noise unknown", "").count("unknown") == 2


def test_thousands_of_classes_cost_no_more_than_their_clips(home, tmp_path):
    run = make_run(dataset=make_dataset(clips=3000, classes=3000, folds=1, per_recording=1))
    fold = run.folds[0].model_copy(update={"packed_probabilities": ""})
    Store(home).save(run.model_copy(update={"folds": [fold]}))
    printed = cli("show", "tiny", "--json").stdout
    assert len(printed) < 1_000_000
    detail = json.loads(printed)
    assert detail["confusion"] is None
    assert sum(each["clips"] for each in detail["confusions"]) == round(3000 * (1 - run.accuracy))
    escbench.leaderboard(out=tmp_path / "site")
    assert sum(path.stat().st_size for path in tmp_path.glob("site/**/*.html")) < 2_000_000


def test_nothing_made_to_be_published_holds_a_local_path(home, tmp_path):
    path = "/home/ann/private/w.pt"
    model, recipe = make_part(f"t[weights={path}]", weights=path), f"mine[file={path}]"
    command = f"escbench run --model t[weights={path}] --plugin /home/ann/private/t.py"
    runs = [make_run(model, recipe=recipe, protocol=each, command=command) for each in PROTOCOLS]
    entries = dict(zip(PROTOCOLS, group_entries(map(Store(home).save, runs)), strict=True))
    escbench.leaderboard(out=tmp_path / "site")
    escbench.Audit(entries).document().write(tmp_path / "site" / "audit.html")
    texts = [page.read_text("utf-8") for page in tmp_path.glob("site/**/*.html")]
    texts += [escbench.table(format=each) for each in ("markdown", "latex", "csv")]
    texts += [each.note for each in scores.of_entry(entries["official"]).values()]
    assert not [text for text in texts if "private" in text]


def test_a_fixed_split_and_a_final_run_read_properly(home):
    sides = ["test" if clip >= 100 else "train" for clip in range(200)]
    run = make_run(dataset=make_dataset(folds=1).model_copy(update={"sides": sides}))
    Store(home).save(run)
    final = Store(home).save(final_run())
    assert "one given test set" in cli("show", "tiny").stdout
    assert "one given test set" in cli("table").stdout
    assert "whole" not in cli("table").stdout
    assert "not scored" in cli("show", "whole").stdout
    assert json.loads(cli("show", "whole", "--json").stdout)["macro_f1"] is None
    with pytest.raises(escbench.UserError, match="no score"):
        escbench.compare(run, final)
