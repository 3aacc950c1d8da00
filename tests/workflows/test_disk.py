import json

import pytest
from filelock import FileLock

import escbench
from escbench import UserError
from escbench.results.layout import RunFiles
from escbench.results.own_files import OwnFile
from escbench.results.store import Store
from support import cli
from support.runs import make_run

KEY = "0123456789abcdef"


def write(path, size=10):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"x" * size)
    return path


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ESCBENCH_CACHE", str(tmp_path / "cache"))
    write(tmp_path / "cache" / "features" / f"{KEY}.f32", 5000)
    write(tmp_path / "cache" / "features" / f".{KEY}.f32.{KEY * 2}.partial", 500)
    return tmp_path / "cache"


@pytest.fixture
def files(home, cache):
    """A run with one finished fold and two interrupted ones."""
    files = RunFiles(home, Store(home).save(make_run(folds=[1])).id)
    write(files.fold_result(1))
    files.response.touch()
    write(files.weights(1), 3000)
    for fold in (2, 3):
        write(files.scratch(fold) / "checkpoint", 100_000)
        files.lock(fold).touch()
    return files


def test_usage_is_counted_by_kind_and_by_run(files):
    usage = json.loads(cli("disk", "--json").stdout)
    assert usage["totals"].pop("results") > files.result.stat().st_size
    assert usage["totals"] == {"weights": 3000, "checkpoints": 200_000, "cache": 5500}
    assert usage["runs"] == {files.id: 203_010 + files.result.stat().st_size}
    assert "tiny on toy, seed 0" in cli("disk").stdout


def test_freeing_everything_keeps_results_and_other_peoples_files(files, home, cache, tmp_path):
    others = [
        write(cache / "features" / "mine.f32"),
        write(cache / "features" / "project" / f"{KEY}.json"),
        write(cache / f"{KEY}.json"),
        write(home / "runs" / "my-experiment" / "fold-1.safetensors"),
        write(files.folder / "notes.txt"),
        write(tmp_path / "linked" / "thesis.tex"),
    ]
    files.scratch(4).symlink_to(tmp_path / "linked")
    (files.scratch(2) / "link").symlink_to(tmp_path / "linked")
    assert escbench.free_disk(["cache", "checkpoints", "weights"]) >= 208_500
    assert list(escbench.disk_usage().totals.values())[1:] == [0, 0, 0]
    assert all(path.exists() for path in [*others, files.result, files.fold_result(1)])


def test_results_cannot_be_freed_in_bulk(files):
    with pytest.raises(UserError, match="only by its name"):
        escbench.free_disk("results")


def test_weights_are_freed_only_after_a_yes(files):
    cli("disk", "--free", "weights", status=1)
    assert files.weights(1).exists()
    assert "Freed 3 kB" in cli("disk", "--free", "weights", "--yes").stderr


def test_a_training_fold_and_its_features_are_left_alone(files, cache):
    with FileLock(files.lock(2)):
        assert escbench.free_disk(["cache", "checkpoints"]) == 100_000
        with pytest.raises(UserError, match="is training"):
            escbench.remove_runs("tiny")
    assert (files.scratch(2) / "checkpoint").exists()
    assert files.weights(1).exists()


def test_features_that_are_being_computed_stay(cache):
    with FileLock(cache / "features" / f"{KEY}.lock"):
        assert escbench.free_disk("cache") == 0
    assert escbench.free_disk("cache") == 5500


def test_a_named_run_is_removed_and_its_imported_copy_only_when_named(files, home):
    Store(home).add_imported([make_run()])
    cli("disk", "--remove", files.id[:8], "--remove", "tiny")
    assert not files.folder.exists()
    assert [run.imported for run in escbench.runs()] == [True]
    escbench.remove_runs(f"imported/{files.id}")
    assert escbench.runs() == []


def test_a_run_is_removed_where_a_held_lock_file_cannot_be_deleted(files, monkeypatch):
    """As on Windows."""
    delete = OwnFile.delete

    def refusing(file):
        if file.path == file.lock:
            raise PermissionError
        delete(file)

    files.lock(1).touch()
    monkeypatch.setattr(OwnFile, "delete", refusing)
    assert escbench.remove_runs(files.id) > 0
    assert not files.result.exists()


def test_removing_keeps_the_users_notes_and_stops_at_an_unknown_name(files):
    notes = write(files.folder / "notes.txt")
    cli("disk", "--remove", "tiny", "--remove", "typo", status=1)
    assert files.result.exists()
    escbench.remove_runs("tiny")
    assert list(files.folder.iterdir()) == [notes]
