import os
import shutil
from collections import Counter

import numpy as np
import pytest
import xxhash

import escbench
from escbench import UserError, load_dataset
from escbench.data import audio, survey
from escbench.digest import digest
from support.datasets import class_folders, manifest, noise, write_clip

ROWS = ["a.wav,cat,1,r1", "b.wav,cat,2,r2", "c.wav,dog,1,r3", "d.wav,dog,2,r4"]


def test_class_folders_get_stratified_folds(tmp_path):
    corpus = load_dataset(class_folders(tmp_path / "pets", clips=10))
    record = corpus.record
    assert (record.name, corpus.argument, record.fold_origin) == ("pets", "pets", "generated")
    assert (record.classes, record.duration, corpus.clip_seconds) == (["cat", "dog"], 0.05, None)
    assert record.clips == sorted(record.clips) == [path.name for path in corpus.paths]
    assert list(Counter(zip(record.labels, record.folds, strict=True)).values()) == [2] * 10


def test_a_run_that_heard_only_part_of_a_file_is_not_reused(tmp_path):
    """Release 0.1.0 knew audio by its bytes alone, and stopped where two files were joined."""

    def is_known_by_its_bytes():
        corpus = load_dataset(folder)
        hashes = [xxhash.xxh3_128(path.read_bytes()).hexdigest() for path in corpus.paths]
        return corpus.record.audio == digest(hashes)

    folder = class_folders(tmp_path / "pets")
    assert is_known_by_its_bytes()
    halves = [write_clip(tmp_path / f"{half}.ogg", noise(half, 0.5)).read_bytes() for half in "ab"]
    (folder / "cat" / "joined.ogg").write_bytes(b"".join(halves))
    assert not is_known_by_its_bytes()


def test_strays_are_no_clips_and_no_audio_is_left_out_silently(tmp_path, capsys):
    root = class_folders(tmp_path / ".hidden" / "set" / "wrapper", ("dog", "train"), clips=2).parent
    inner = root / "wrapper"
    for name in ("dog/._dog0.wav", "__MACOSX/x/y.wav", ".git/z.wav", "docs/a.txt", "dog/b.ini"):
        (inner / name).parent.mkdir(parents=True, exist_ok=True)
        (inner / name).write_text("stray", encoding="utf-16")
    for name in ("dog/LOUD.WAV", "dog/deep/test.flac"):
        write_clip(inner / name)
    write_clip(inner / "dog" / "bare", format="WAV")
    write_clip(root / "loose.wav")
    (inner / "dog" / "loop").symlink_to(inner)
    record = load_dataset(root).record
    assert record.classes == ["dog", "train"]
    assert len(record.clips) == 7
    notes = capsys.readouterr().err
    assert all(name in notes for name in ("loose.wav", "a.txt", "b.ini", "group column"))


@pytest.mark.parametrize("names", [("fold1", "fold2"), ("Train", "Test"), ("dog", "cat", "val")])
def test_folds_and_splits_are_not_classes(tmp_path, names):
    with pytest.raises(UserError, match=r"named like folds or splits|fewer than two class"):
        load_dataset(class_folders(tmp_path, names, clips=1))


@pytest.mark.parametrize(("name", "cure"), [("a.parquet", "Parquet"), ("a.csv", "its manifest")])
def test_other_layouts_are_explained(tmp_path, name, cure):
    class_folders(tmp_path, ["audio"], clips=1).joinpath(name).touch()
    with pytest.raises(UserError, match=cure):
        load_dataset(tmp_path)


def test_every_bad_file_is_named_at_once(tmp_path):
    root = class_folders(tmp_path)
    (root / "cat" / "cat0.wav").write_bytes(b"")
    (root / "dog" / "phone.m4a").write_bytes(bytes(99))
    write_clip(root / "dog" / "nan.wav", np.array([np.nan]), subtype="FLOAT")
    with pytest.raises(UserError, match=r"(?s)3 of the.*cat0.wav.*nan.wav.*phone.m4a.*ffmpeg"):
        load_dataset(root)


def test_identical_audio_in_another_container_shares_a_fold(tmp_path):
    root = class_folders(tmp_path)
    for name in ("x.wav", "y.flac", "z.aiff"):
        write_clip(root / "dog" / name, noise("same"))
    record = load_dataset(root).record
    assert record.clips[-3:] == ["x.wav", "y.flac", "z.aiff"]
    assert len(set(record.folds[-3:])) == 1


def test_a_manifest_keeps_its_folds_and_mentions_what_it_leaves_out(tmp_path, capsys):
    write_clip(tmp_path / "forgotten.wav")
    record = load_dataset(manifest(tmp_path, ROWS)).record
    assert (record.fold_origin, record.folds) == ("given", [1, 2, 1, 2])
    assert record.groups == ["r1", "r2", "r3", "r4"]
    assert "forgotten.wav" in capsys.readouterr().err


def test_a_recording_may_span_folds_only_under_different_labels(tmp_path):
    assert load_dataset(manifest(tmp_path, [*ROWS, "e.wav,dog,2,r1"])).record.groups[-1] == "r1"
    with pytest.raises(UserError, match=r"recording r1: a.wav \(cat, fold 1\), e.wav"):
        load_dataset(manifest(tmp_path, [*ROWS, "e.wav,cat,2,r1"]))


def test_identical_audio_across_folds_is_refused(tmp_path):
    write_clip(tmp_path / "a.wav", noise(1))
    write_clip(tmp_path / "e.flac", noise(1))
    with pytest.raises(UserError, match=r"identical audio: a.wav .* e.flac"):
        load_dataset(manifest(tmp_path, [*ROWS, "e.flac,cat,2,r5"]))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no clips"),
        (ROWS[:2], "only the class 'cat'"),
        (ROWS[::2], "one fold"),
        ([*ROWS, "e.wav,dog,,"], "no fold for e.wav"),
        ([*ROWS, "e.wav,Dog,1,"], "'Dog' and 'dog'"),
        ([*ROWS, "e.wav,\uff44og.,1,"], "'dog' and '\uff44og.'"),
    ],
)
def test_unusable_datasets(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        load_dataset(manifest(tmp_path, rows))


def test_wrong_names_and_paths(tmp_path):
    (tmp_path / "clips.csv").write_text("path,label\na.wav,cat\nb.wav,dog")
    for text, message in [
        ("esc-10", "Did you mean esc10"),
        ("~no-such-user/set", "no file or folder"),
        ("absent.csv", "no file or folder"),
        (tmp_path / "clips.csv", "relative to the manifest's folder"),
    ]:
        with pytest.raises(UserError, match=message):
            load_dataset(text)


def test_a_class_with_too_few_recordings_is_pointed_out(tmp_path, capsys):
    load_dataset(manifest(tmp_path, [*ROWS, "e.wav,owl,1,r5"]))
    assert "never trained on when tested: owl" in capsys.readouterr().err


def test_records_hold_no_local_folder_and_survive_a_move(tmp_path):
    def opened(folder):
        rows = [f"{folder}/{name}.wav,{name[0]},{folder}/{name}.raw" for name in ("a1", "a2", "b1")]
        for name in ("a1", "a2", "b1"):
            write_clip(folder / f"{name}.wav", noise(name))
        return load_dataset(manifest(folder, rows, "path,label,group"))

    first, second = opened(tmp_path / "alice"), opened(tmp_path / "bob")
    assert (first.record, first.argument) == (second.record, "clips.csv")
    assert first.record.groups == ["a1.raw", "a2.raw", "b1.raw"]


def test_own_data_never_takes_a_known_name(tmp_path):
    corpus = load_dataset(class_folders(tmp_path / "esc10"))
    assert (corpus.record.name, corpus.argument) == ("esc10-own", "./esc10")


def test_a_repeat_decodes_only_what_changed(tmp_path, monkeypatch):
    root, cache = class_folders(tmp_path / "set"), tmp_path / "cache"
    monkeypatch.setattr(survey, "SETTLED_NS", 0)
    first = load_dataset(root, cache=cache).record
    decoded, describe = [], audio.sound_of
    monkeypatch.setattr(audio, "sound_of", lambda *args: decoded.append(args[0]) or describe(*args))
    assert (load_dataset(root, cache=cache).record, decoded) == (first, [])

    edited = root / "dog" / "dog3.wav"
    before = edited.stat()
    write_clip(edited, noise("other"))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    second = load_dataset(root, cache=cache).record
    assert (second.audio != first.audio, decoded) == (True, [edited])

    [memo] = (cache / "surveys").iterdir()
    memo.write_text('[["damaged')
    assert load_dataset(root, cache=cache).record == second


def test_a_file_edited_within_one_clock_tick_is_noticed(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "a.wav")
    stat, real = path.stat(), type(path).stat
    monkeypatch.setattr(type(path), "stat", lambda p, **k: stat if p == path else real(p, **k))
    before = survey.survey([path], tmp_path, decode=False)
    write_clip(path, noise("other"))
    assert survey.survey([path], tmp_path, decode=False) != before


def test_only_a_matching_fingerprint_makes_folds_official(tmp_path):
    clips = load_dataset(manifest(tmp_path / "set", ROWS)).paths

    def opened(text, fingerprint=""):
        @escbench.dataset("mine", fingerprint=fingerprint)
        def mine(folder: str = ""):
            listed = [escbench.Clip(p.stem, p, "xy"[i // 2], i % 2) for i, p in enumerate(clips)]
            return escbench.Dataset(listed, fold_origin="official")

        return load_dataset(text, plugins=[mine])

    record = opened("mine").record
    assert record.fold_origin == "given"
    assert opened("mine", record.fingerprint).record.fold_origin == "official"
    varied = opened("mine[folder=/home/alice/birds]", record.fingerprint)
    assert (varied.record.fold_origin, varied.argument) == ("given", "mine[folder=birds]")
    with pytest.raises(UserError, match="not the published dataset"):
        opened("mine", "0" * 16)


def test_a_linked_manifest_lists_files_beside_the_link(tmp_path):
    file = manifest(tmp_path / "set", ROWS)
    file.symlink_to(shutil.move(file, tmp_path / "blob"))
    assert load_dataset(file).paths[0] == tmp_path / "set" / "a.wav"
