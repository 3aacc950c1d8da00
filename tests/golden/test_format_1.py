"""What release 0.1.0 stored opens whole.

The archive was made by that release: a home with runs of SFFM, nearest neighbours and a plugin, an
imported run, exported files, the clips, and what `summaries` and `predict` said of them.
"""

import json
import re
import shutil
import sqlite3
import tarfile
from contextlib import closing
from statistics import fmean

import pytest

import escbench
from support import ROOT, cli

SETUP = {"precision": "float32", "executor": "inline", "threads": 1, "device": "cpu"}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(ROOT / "tests" / "fixtures" / "format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def old(unpacked, home):
    shutil.copytree(unpacked / "home", home, dirs_exist_ok=True)
    return json.loads((unpacked / "expected.json").read_text())


def test_every_run_keeps_its_id_and_its_figures(old, capsys):
    now = {each["id"]: each for each in escbench.summaries()}
    assert len(now) == len(old["summaries"]) == 5
    for then in old["summaries"]:
        found = now[then["id"]] | {"entry": now[then["id"]]["first_entry"]}
        then |= {key: then[key] or None for key in ("parameters", "macs")}
        for key, value in then.items():
            assert found[key] == (pytest.approx(value) if isinstance(value, float) else value), key
        assert then["id"] in [run.id for run in escbench.find_entry(then["entry"]).runs]
    assert capsys.readouterr().err == ""


def test_the_documented_query_works_on_the_rebuilt_database(old, home):
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/storage.md").read_text(), re.DOTALL)

    def answer():
        with closing(sqlite3.connect(home / "results.db")) as database:
            return sorted(database.execute(query.replace("LIMIT 10", "")))

    before = answer()
    cli("results")
    assert answer() == before
    assert len(before) == 12


def test_the_weights_predict_as_they_did(old, unpacked):
    clips = sorted((unpacked / "tones").glob("*.wav"))
    assert len(old["predictions"]) == 4
    for run, expected in old["predictions"].items():
        # Fold by fold, since only then is the silence at the end of some clips still heard.
        folds = [
            escbench.predict(run, clips, fold=fold, top=2, plugins=unpacked / "tiny.py")
            for fold in escbench.find_run(run).fold_numbers
        ]
        for (label, probability), *found in zip(expected, *folds, strict=True):
            mean = fmean(g.probability for each in found for g in each.top if g.label == label)
            assert mean == pytest.approx(probability, abs=1e-4)


def test_built_ins_reuse_their_folds_and_gain_seeds(old, unpacked):
    manifest = unpacked / "tones" / "tones.csv"
    (network,) = escbench.plan("sffm", manifest, epochs=3, **SETUP)
    assert (network.id, network.pending) == (escbench.find_run("sffm").id, [2, 3])
    runs = escbench.run("mfcc-knn[neighbours=3]", manifest, seeds=[0, 1, 2], **SETUP)
    assert [run.id in old["predictions"] for run in runs] == [True, True, False]
    assert escbench.find_entry("mfcc-knn").seeds == [0, 1, 2]


def test_exported_files_verify_and_can_be_exported_again(unpacked, tmp_path):
    files = sorted((unpacked / "exported").iterdir())
    runs = escbench.verify(files)
    assert [run.id for run in runs] == [json.loads(file.read_text())["id"] for file in files]
    assert escbench.verify(escbench.export(runs, out=tmp_path)) == runs


@pytest.mark.parametrize(
    ("old_text", "new_text", "cause"),
    [
        ('"neighbours":3', '"neighbours":4', "entry id does not fit"),
        ('"seed":0', '"seed":5', "the id or the seed was changed"),
        ('"predicted":[1', '"predicted":[0', "the score or a prediction was edited"),
        ('"views":{}', '"views":7', "lacks the settings"),
    ],
)
def test_an_edited_file_is_still_rejected(old_text, new_text, cause, unpacked, tmp_path):
    file = next((unpacked / "exported").glob("*knn-seed0*"))
    (tmp_path / file.name).write_text(file.read_text().replace(old_text, new_text))
    with pytest.raises(escbench.UserError, match=cause):
        escbench.verify(tmp_path)
