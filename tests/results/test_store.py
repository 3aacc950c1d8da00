import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from escbench import UserError
from escbench.results.layout import RunFiles
from escbench.results.store import Store
from support import ROOT
from support.runs import make_dataset, make_run


@pytest.fixture
def store(home):
    return Store(home)


def sql(store, query):
    with closing(sqlite3.connect(store.home / "results.db")) as connection, connection:
        return connection.execute(query).fetchall()


def test_a_saved_run_comes_back_unchanged(store):
    run = make_run()
    store.save(run)
    assert Store(store.home).runs() == [run]


def test_sqlite_holds_every_prediction_and_curve(store):
    run = store.save(make_run(epochs=7))
    rescored = sql(
        store,
        """SELECT avg(p.predicted = c.label) FROM predictions p JOIN runs r ON r.key = p.run
        JOIN clips c ON c.dataset = r.dataset AND c.clip = p.clip GROUP BY p.fold""",
    )
    assert rescored == [(fold.accuracy,) for fold in run.folds]
    assert sql(store, "SELECT count(*) FROM predictions") == [(200,)]
    assert sql(store, "SELECT count(*) FROM curves") == [(35,)]


def test_a_database_of_another_release_is_rebuilt_in_silence(store, capsys):
    run = store.save(make_run())
    sql(store, "ALTER TABLE runs DROP COLUMN design")
    sql(store, "PRAGMA user_version = 7")
    assert store.runs() == [run]
    assert sql(store, "SELECT count(*) FROM predictions") == [(200,)]
    assert (capsys.readouterr().err, list(store.home.glob("*.damaged-*"))) == ("", [])


@pytest.mark.parametrize("flipped", [b'"seed": 1', b'"seex": 0', b'"seed"\xff 0'])
def test_a_changed_byte_in_the_database_is_noticed(store, flipped):
    store.save(make_run())
    listing, file = store.listing(), store.home / "results.db"
    file.write_bytes(file.read_bytes().replace(b'"seed": 0', flipped))
    assert store.listing() == listing
    assert len(list(store.home.glob("*.damaged-*"))) == 1


def test_a_changed_score_is_never_believed(store, capsys):
    run = store.save(make_run())
    file, stated = RunFiles(store.home, run.id).result, f'"accuracy":{run.folds[0].accuracy},'
    file.write_text(file.read_text().replace(stated, '"accuracy":0.999,', 1))
    assert store.runs() == []
    assert "fold 1 states an accuracy of 99.9000%" in capsys.readouterr().err


def test_saving_other_folds_of_a_run_keeps_the_earlier_ones(store):
    store.save(make_run(folds=[4, 5]))
    store.save(make_run(folds=[1], latency_ms=None))
    [run] = store.runs()
    assert run.fold_numbers == [1, 4, 5]
    assert run.latency.median_ms == 4.2
    assert sql(store, "SELECT count(*) FROM predictions") == [(120,)]


def test_a_new_latency_replaces_that_of_the_same_hardware(store):
    store.save(make_run(latency_ms=9))
    assert [each.median_ms for each in store.save(make_run(latency_ms=3)).latencies] == [3]


DAMAGE = {
    "deleted": lambda store, path: path.unlink(),
    "emptied": lambda store, path: path.write_bytes(b""),
    "overwritten": lambda store, path: path.write_bytes(b"no database" * 999),
    "cut short": lambda store, path: os.truncate(path, 9000),
    "a table dropped": lambda store, path: sql(store, "DROP TABLE runs"),
    "a summary garbled": lambda store, path: sql(store, "UPDATE runs SET summary = '{\"id'"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_rebuilt(store, damage):
    local = store.save(make_run())
    imported = store.add_imported([make_run(seed=1)])
    DAMAGE[damage](store, store.home / "results.db")
    assert store.runs() == [local, *imported]
    assert sql(store, "SELECT count(*) FROM predictions") == [(400,)]


def test_another_programs_database_is_never_deleted(store):
    sql(store, "CREATE TABLE runs (precious)")
    content = (store.home / "results.db").read_bytes()
    store.save(make_run())
    assert [path.read_bytes() for path in store.home.glob("*.damaged-*")] == [content]


def test_a_database_that_cannot_be_opened_costs_no_result(store, capsys):
    (store.home / "results.db").mkdir()
    run = store.save(make_run())
    assert store.runs() == [run]
    assert "Reading the result files instead" in capsys.readouterr().err


def test_a_read_only_home_is_read_and_left_alone(store, monkeypatch):
    run = store.save(make_run())
    (store.home / "results.db").unlink()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert store.runs() == [run]
    assert not (store.home / "results.db").exists()


def test_files_that_appear_change_or_vanish_are_noticed(store, tmp_path):
    gone, changed = store.save(make_run("gone")), store.save(make_run("changed", folds=[1]))
    copied = Store(tmp_path).save(make_run("copied", seed=1))
    RunFiles(tmp_path, copied.id).folder.rename(RunFiles(store.home, copied.id).folder)
    RunFiles(store.home, gone.id).result.unlink()
    RunFiles(store.home, changed.id).result.write_text(make_run("changed").model_dump_json())
    listed = [(each.model, each.summary["complete"]) for each in store.listing()]
    assert listed == [("changed", True), ("copied", True)]
    assert sql(store, "SELECT count(*) FROM predictions") == [(400,)]


def test_a_damaged_result_file_is_named_and_the_rest_still_work(store, capsys):
    good, bad = store.save(make_run("good")), store.save(make_run("bad"))
    os.truncate(path := RunFiles(store.home, bad.id).result, 100)
    assert store.runs() == [good]
    assert str(path) in capsys.readouterr().err


def test_reading_creates_no_home(tmp_path):
    assert Store(tmp_path / "typo").runs() == []
    assert not (tmp_path / "typo").exists()


def test_a_home_may_have_any_name(tmp_path):
    store = Store(tmp_path / "100% [new] results? #1")
    assert [store.save(make_run())] == store.runs()
    assert sql(store, "SELECT count(*) FROM runs") == [(1,)]


def test_four_processes_at_once_lose_nothing(store):
    script = """
import sys, pathlib
from escbench.results.store import Store
from support.runs import make_run
store, worker = Store(pathlib.Path(sys.argv[1])), int(sys.argv[2])
for seed in range(5):
    store.save(make_run(f"own{worker}", seed=seed))
    store.save(make_run("shared", seed=seed, folds=[worker]))
    store.listing()
"""
    workers = [
        subprocess.Popen([sys.executable, "-c", script, store.home, str(n)], cwd=ROOT / "tests")
        for n in (1, 2, 3, 4)
    ]
    assert [worker.wait() for worker in workers] == [0] * 4
    assert sql(store, "SELECT count(*) FROM predictions") == [(20 * 200 + 5 * 160,)]
    shared = store.find_entry("shared")
    assert (shared.seeds, shared.fold_numbers) == ([0, 1, 2, 3, 4], [1, 2, 3, 4])


def test_a_run_is_found_by_id_prefix_or_model(store):
    wide, plain = store.save(make_run("cnn[width=8]")), store.save(make_run("cnn"))
    only = store.save(make_run("rnn[depth=2]"))
    assert store.find(wide.id) == store.find(wide.id[:5].upper()) == wide
    assert (store.find("cnn[width=8]"), store.find("cnn"), store.find("rnn")) == (wide, plain, only)


@pytest.mark.parametrize("text", ["", " ", "%", "nothing", "imported/tiny"])
def test_an_unknown_name_selects_nothing(store, text):
    store.save(make_run())
    with pytest.raises(UserError, match="No stored run"):
        store.find(text)


def test_seeds_are_one_entry_but_several_runs(store):
    runs = [store.save(make_run(seed=seed)) for seed in (0, 1)]
    for text in ("tiny", runs[1].id[:6], runs[0].entry):
        assert store.find_entry(text).runs == runs
    with pytest.raises(UserError, match=f"(?s)ambiguous.*{runs[1].id[:8]}.*seed 1"):
        store.find("tiny")


def test_a_model_on_two_datasets_is_ambiguous(store):
    store.save(make_run())
    store.save(make_run(dataset=make_dataset("other")))
    with pytest.raises(UserError, match="2 entries"):
        store.find_entry("tiny")


def test_imports_overwrite_nothing(store):
    local = store.save(make_run(accuracy=0.7))
    first, second = make_run(accuracy=0.8), make_run(accuracy=0.9)
    assert len(store.add_imported([first, second, first])) == 2
    assert store.add_imported([first]) == []
    assert sorted(run.accuracy for run in store.runs()) == [
        run.accuracy for run in (local, first, second)
    ]
    assert store.find(local.id) == local
    assert store.find_entry("tiny").runs == [local]
    assert store.find(f"imported/{local.id}").imported
