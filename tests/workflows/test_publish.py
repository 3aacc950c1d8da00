import json
import os
import shlex

import pytest

import escbench
from escbench import UserError, protocols
from escbench.registry.names import spell
from escbench.results import settings, verification
from escbench.results.fold import Epoch
from escbench.results.store import Store
from support import cli
from support.runs import make_dataset, make_part, make_run

BIRDS = make_dataset("birds", fold_origin="official")


@escbench.dataset("birds", title="Birds 2", fingerprint=BIRDS.fingerprint)
def birds():
    raise AssertionError("verifying needs no audio")


def exported(folder, run=None, edit=None, forge_ids=False):
    [path] = escbench.export(run or make_run(dataset=BIRDS), out=folder)
    if edit:
        content = json.loads(path.read_text())
        edit(content)
        if forge_ids:
            run = escbench.Run.model_validate(content)
            content["entry"] = settings.entry_id(run.settings, run.dataset)
            content["id"] = settings.run_id(content["entry"], run.seed)
        path.write_text(json.dumps(content))
    return path


def per_clip(fold):
    return fold["clips"], fold["predicted"], fold["confidence"]


def drop_clip(run):
    for values in per_clip(run["folds"][0]):
        values.pop()


def repeat_clip(run):
    for values in per_clip(run["folds"][0]):
        values.append(values[0])


def swap_folds(run):
    first, second = run["folds"][:2]
    first["clips"][0], second["clips"][0] = second["clips"][0], first["clips"][0]


def setting(*keys, to):
    def edit(run):
        for key in keys[:-1]:
            run = run[key]
        run[keys[-1]] = to

    return edit


@pytest.mark.parametrize("protocol", [each.name for each in protocols.every() if each.scores])
@pytest.mark.parametrize("folds", [None, [1, 4]])
def test_an_export_verifies(tmp_path, protocol, folds):
    run = make_run(dataset=BIRDS, protocol=protocol, folds=folds)
    [verified] = escbench.verify(exported(tmp_path, run), plugins=birds)
    assert (verified.id, verified.accuracy) == (run.id, run.accuracy)


EDITS = [
    (setting("folds", 1, "accuracy", to=1.0), "fold 2 states an accuracy of 100.0000%"),
    (setting("folds", 0, "predicted", to=[0] * 40), "score or a prediction was edited"),
    (drop_clip, "'birds-000191' is missing from fold 1: it was dropped"),
    (repeat_clip, "'birds-000000' is repeated in fold 1"),
    (lambda run: run["folds"][0]["clips"].pop(), "a clip was dropped or repeated"),
    (lambda run: run["dataset"]["clips"].pop(), "a clip was dropped or repeated"),
    (setting("dataset", "clips", 1, to="birds-000000"), "repeated in the dataset"),
    (swap_folds, "belongs to fold 2: a fold was changed"),
    (lambda run: run["folds"].append(run["folds"][0]), "folds .* are repeated"),
    (setting("folds", 4, "fold", to=6), "not among the dataset's"),
    (setting("dataset", "labels", 0, to=1), "fingerprint: a clip, label or fold was changed"),
    (setting("dataset", "folds", 0, to=2), "fingerprint: a clip, label or fold was changed"),
    (setting("dataset", "groups", 0, to="alone"), "fingerprint"),
    (setting("settings", "epochs", to=1), "entry id does not fit"),
    (setting("seed", to=7), "the id or the seed was changed"),
    (setting("id", to="../../elsewhere"), "the id or the seed was changed"),
    (setting("format", to=3), "newer format version 3.*upgrade escbench"),
    (lambda run: run.pop("format"), "not a result file"),
    (setting("folds", to=[]), "no fold is scored"),
    (setting("folds", 0, "clips", 0, to=-200), "not in the dataset"),
    (setting("folds", 0, "predicted", 0, to=10), "class that is not in the dataset"),
    (setting("folds", 0, "confidence", 0, to=7), "not within 0 to 1"),
    (setting("folds", 0, "accuracy", to=float("nan")), "not JSON"),
    (setting("folds", 0, "parameters", to=10**400), "folds.0.parameters"),
    (setting("folds", 0, "finished", to="0001-01-01T00:00:00+05:00"), "impossible"),
    (setting("accuracy", to=0.99), "the score was edited"),
    (setting("settings", "model", "options", to={"width": 3}), "does not fit its checksum"),
    (setting("settings", "protocol", to="later"), "no protocol 'later'; upgrade"),
    (setting("dataset", "leaks", to=True), "does not fit its checksum"),
    (setting("dataset", "edition", to="another"), "entry id does not fit"),
    (setting("folds", 0, "packed_probabilities", to="AAAA"), "probabilities that do not fit"),
    (setting("folds", 0, "curve", "train_loss", 0, to=1e308), "curve.0.train_loss"),
    (setting("latencies", 0, "median_ms", to=5e-324), "median_ms"),
    (lambda run: run["dataset"]["classes"].extend(map(str, range(4000))), "4,010 classes"),
]


@pytest.mark.parametrize(("edit", "cause"), EDITS, ids=[cause for _, cause in EDITS])
def test_an_edited_file_is_rejected_with_its_cause(tmp_path, edit, cause):
    with pytest.raises(UserError, match=f"json is rejected: .*{cause}"):
        escbench.verify(exported(tmp_path, edit=edit), plugins=birds)


def test_new_ids_do_not_hide_a_changed_label(tmp_path):
    path = exported(tmp_path, edit=setting("dataset", "labels", 0, to=1), forge_ids=True)
    with pytest.raises(UserError, match="lacks that dataset's fingerprint"):
        escbench.verify(path, plugins=birds)


def test_a_changed_label_of_an_unknown_dataset_shows_in_the_id(tmp_path):
    path = exported(tmp_path, make_run(), setting("dataset", "labels", 0, to=1))
    with pytest.raises(UserError, match="label or fold of the dataset, was changed"):
        escbench.verify(path)


@pytest.mark.parametrize("protocol", ["shuffled-clips", "shuffled-segments", "development"])
def test_no_protocol_may_drop_a_clip(tmp_path, protocol):
    with pytest.raises(UserError, match="it was dropped"):
        escbench.verify(exported(tmp_path, make_run(protocol=protocol), drop_clip))


def test_only_shuffled_segments_may_score_a_clip_twice(tmp_path):
    def again(run):
        run["folds"][1] = run["folds"][0] | {"fold": 2}

    segments, clips = (
        exported(tmp_path, make_run(protocol=protocol, folds=[1, 2]), again)
        for protocol in ("shuffled-segments", "shuffled-clips")
    )
    segments.write_text(escbench.Run.model_validate_json(segments.read_text()).model_dump_json())
    assert escbench.verify(segments)[0].fold_numbers == [1, 2]
    with pytest.raises(UserError, match="repeated across folds"):
        escbench.verify(clips)


@pytest.mark.parametrize(
    ("dataset", "cause"),
    [
        (make_dataset("Birds_2"), "claims to be on Birds 2"),
        (make_dataset("ESC-10"), "claims to be on"),
        (make_dataset("mine", fold_origin="official"), "claims official folds"),
    ],
)
def test_a_known_name_or_official_folds_need_the_fingerprint(tmp_path, dataset, cause):
    with pytest.raises(UserError, match=cause):
        escbench.verify(exported(tmp_path, make_run(dataset=dataset)), plugins=birds)


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff\xfe{}", b"[" * 99999, b'{"format": 1}'])
def test_other_files_are_rejected_without_a_traceback(tmp_path, content):
    (tmp_path / "x.json").write_bytes(content)
    assert "x.json is rejected" in cli("verify", tmp_path, status=1).stderr


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    os.truncate(path := exported(tmp_path), verification.MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit on a result file is 256 MB"):
        escbench.verify(path)


def test_a_run_of_esc50s_size_with_the_longest_recipe_stays_under_a_megabyte(tmp_path):
    run = make_run(dataset=make_dataset(clips=2000, classes=50), epochs=2000)
    rounded = [
        Epoch(**{name: round(value, 4) for name, value in point if value is not None})
        for point in run.folds[0].curve
    ]
    folds = [fold.model_copy(update={"curve": rounded}) for fold in run.folds]
    file = exported(tmp_path, run.model_copy(update={"folds": folds}))
    assert file.stat().st_size < 1e6
    assert escbench.verify(file)[0].folds[0].probabilities.shape == (400, 50)


def test_fields_of_a_later_release_are_kept_and_a_later_setting_counts(tmp_path):
    def grow(run):
        run["folds"][0]["energy"] = 3
        run["settings"]["warm_start"] = True

    (later,) = escbench.verify(exported(tmp_path, make_run(), grow, forge_ids=True))
    assert later.entry != make_run().entry
    assert json.loads(exported(tmp_path, later).read_text())["folds"][0]["energy"] == 3


def test_a_new_option_or_optional_setting_changes_no_id():
    class Grown(settings.Settings):
        warm_start: bool = False

    run = make_run()
    grown = Grown(**dict(run.settings) | {"model": make_part("tiny", added=1)})
    assert settings.entry_id(grown, run.dataset) == run.entry


def test_a_folder_as_people_send_it(tmp_path):
    path = exported(tmp_path / "nested", make_run())
    pretty = json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True)
    path.write_text(pretty, encoding="utf-8-sig", newline="\r\n")
    path = path.rename(path.with_name("RENAMED.JSON"))
    (tmp_path / "._RENAMED.JSON").write_bytes(b"\0\5")
    (tmp_path / "README.md").write_text("Our results")
    assert [run.id for run in escbench.verify([tmp_path, path])] == [make_run().id]


def test_nothing_to_verify_is_no_success(tmp_path):
    assert "no result files" in cli("verify", tmp_path, status=1).stderr
    assert "no file or folder" in cli("verify", tmp_path / "typo", status=1).stderr


@pytest.mark.parametrize(
    "path",
    [
        "/home/alice/w.pt",
        "/home/alice",
        "/Users/My Name alice/w.pt",
        "/data/a,b [1]/alice's.pt",
        "~alice/w.pt",
        "../../alice/w.pt",
        r"C:\Users\alice\w.pt",
        r"\\alice-pc\share\w.pt",
        "file:///home/alice/w.pt",
    ],
)
def test_an_export_holds_no_local_path_and_keeps_its_id(tmp_path, path):
    options = {"weights": path, "more": ["x", path], "hub": "MIT/ast"}
    label = spell("tiny", options)
    words = ["escbench", "run", "--model", label, "--plugin", "alice/tiny.py", "--home", path]
    command = shlex.join([*words, "--dataset", "/home/alice/clips.csv", f"--cache={path}"])
    run = make_run(make_part(label, **options), command=command, pretraining=f"weights at {path}")
    file = exported(tmp_path, run)
    assert "alice" not in file.read_text() + file.name
    [public] = escbench.verify(file)
    assert public.id == run.id
    assert public.settings.model.options["hub"] == "MIT/ast"
    assert public.about.command.endswith("hub=MIT/ast]' --plugin tiny.py --dataset clips.csv")
    assert exported(tmp_path / "again", public).read_text() == file.read_text()


def test_runs_with_different_paths_stay_different():
    first, second = (make_run(f"tiny[weights=/{n}/w.pt]") for n in "ab")
    assert first.entry != second.entry


def test_an_export_keeps_links_and_ordinary_text(tmp_path):
    run = make_run(citation="A. Author, 1/2 and CNN / RNN, https://example.org/a/b")
    assert escbench.verify(exported(tmp_path, run))[0].about == run.about


def test_export_takes_all_seeds_of_a_model_and_by_default_no_imports(home, tmp_path):
    store = Store(home)
    runs = [store.save(make_run(*each)) for each in [("a", 0.8, 0), ("a", 0.8, 1), ("b", 0.8, 0)]]
    store.add_imported([make_run("theirs")])
    for names, count in [([], 3), (["a"], 2), ([runs[1].id], 1), (["theirs", "b", "b"], 2)]:
        assert len(cli("export", *names, "--out", tmp_path).stdout.splitlines()) == count


def test_import_is_idempotent_and_makes_no_local_run(home, tmp_path):
    exported(tmp_path, make_run())
    assert "Imported 1 new run." in cli("import", tmp_path).stderr
    assert "Nothing new" in cli("import", tmp_path).stderr
    assert [run.imported for run in escbench.runs()] == [True]
    assert not (home / "runs").exists()


def test_one_bad_file_stops_the_whole_import(tmp_path):
    exported(tmp_path, make_run("good"))
    exported(tmp_path, make_run("bad"), drop_clip)
    assert "1 of 2 result files failed" in cli("import", tmp_path, status=1).stderr
    assert escbench.runs() == []
