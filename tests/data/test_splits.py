import pytest
from hypothesis import given
from hypothesis import strategies as st

import escbench
from escbench import UserError, check_data, load_dataset
from escbench.data.sides import read_sides
from support.datasets import class_folders, manifest, noise, write_clip

SIDES = ["train"] * 4 + ["validation"] * 2 + ["test"] * 2
ROWS = [f"{n}.wav,{'xy'[n % 2]},{side}" for n, side in enumerate(SIDES)]


def folders(root, pattern, splits):
    for split in splits:
        for label in ("dog", "train"):
            for number in range(2):
                name = f"{split}{label}{number}.wav"
                write_clip(root / pattern.format(split=split, label=label) / name)
    return root


@pytest.mark.parametrize("heading", ["split", "Subset", "fold", "usage"])
def test_a_split_column_is_used_whatever_its_heading(tmp_path, heading):
    record = load_dataset(manifest(tmp_path, ROWS, f"path,label,{heading}")).record
    assert (record.sides, record.folds, record.fold_origin) == (SIDES, [1] * 8, "given")


def test_a_split_wins_over_folds_unless_it_is_switched_off(tmp_path):
    rows = [f"{row},{n // 4 + 1}" for n, row in enumerate(ROWS)]
    file = manifest(tmp_path, rows, "path,label,split,fold")
    assert load_dataset(file).record.sides == SIDES
    record = load_dataset(f"{file}[split=none]").record
    assert (record.sides, record.fold_numbers) == ([], [1, 2])


@pytest.mark.parametrize(
    ("names", "sides"),
    [
        ("Training VALID Testing", "train validation test"),
        ("train_set dev hold-out", "train validation test"),
        ("development evaluation", "train test"),
        ("train eval test", "train validation test"),
        ("train val", "train test"),
    ],
)
def test_the_usual_spellings(names, sides):
    assert list(read_sides(names.split(), "set").values()) == sides.split()


@given(st.sets(st.sampled_from(["train", "val", "dev", "eval", "test", "holdout"]), min_size=2))
def test_no_held_out_side_is_ever_trained_on(names):
    if not names & {"train", "dev"}:
        with pytest.raises(UserError, match="no clips to train on"):
            read_sides(names, "set")
        return
    sides = read_sides(names, "set")
    assert [name for name in names if sides[name] == "train"] == [max(names & {"train", "dev"})]
    assert "test" in sides.values()
    assert all(sides[name] == "test" for name in names & {"test", "holdout"})


@pytest.mark.parametrize(
    ("last", "message"),
    [("", "line 10 has the split ''"), ("spare", "split=none"), ("3", r"\[fold=split\]")],
)
def test_a_clip_on_no_side_is_refused(tmp_path, last, message):
    with pytest.raises(UserError, match=message):
        load_dataset(manifest(tmp_path, [*ROWS, f"9.wav,x,{last}"], "path,label,split"))


@pytest.mark.parametrize(
    ("pattern", "splits"),
    [
        ("{split}/{label}", ("train", "test")),
        ("{label}/{split}", ("train", "test")),
        ("wrapper/{split}/audio/{label}", ("train_clips", "holdout")),
    ],
)
def test_split_folders_above_or_below_the_classes(tmp_path, pattern, splits):
    record = load_dataset(folders(tmp_path, pattern, splits)).record
    assert record.classes == ["dog", "train"]
    assert record.sides == ["test"] * 4 + ["train"] * 4
    assert record.groups == record.clips


def test_fold_folders_give_folds(tmp_path):
    record = load_dataset(folders(tmp_path, "{split}/{label}", ("fold1", "fold2"))).record
    assert (record.folds, record.fold_origin) == ([1] * 4 + [2] * 4, "given")


def test_two_levels_that_could_be_the_classes_are_refused_until_one_is_chosen(tmp_path):
    root = folders(tmp_path, "{split}/{label}", ("seen", "unseen"))
    with pytest.raises(UserError, match=r"seen, unseen, or else dog, train.*\[label=1\].*label=2"):
        load_dataset(root)
    assert load_dataset(f"{root}[label=1]").record.classes == ["seen", "unseen"]
    assert load_dataset(f"{root}[label=2]").record.classes == ["dog", "train"]


@pytest.mark.parametrize(
    ("stray", "message"), [("dog/test/a.wav", "not every clip is in one"), ("test/a.wav", "like")]
)
def test_a_held_out_folder_is_never_pooled(tmp_path, stray, message):
    write_clip(class_folders(tmp_path) / stray)
    with pytest.raises(UserError, match=message):
        load_dataset(tmp_path)


def test_test_clips_without_a_class_are_refused(tmp_path):
    class_folders(tmp_path / "train")
    write_clip(tmp_path / "test" / "a.wav")
    with pytest.raises(UserError, match="is in no class folder"):
        load_dataset(tmp_path)


def test_a_manifests_paths_may_show_the_split(tmp_path):
    rows = [f"{side}/{n}.wav,{'xy'[n % 2]}" for n, side in enumerate(SIDES)]
    assert load_dataset(manifest(tmp_path, rows, "path,label")).record.sides == SIDES


def test_a_fixed_split_gives_a_result_that_ranks_and_a_leaky_one_never_does(tmp_path):
    file = manifest(tmp_path, ROWS, "path,label,split")
    [run] = escbench.run("mfcc-knn[neighbours=1]", file, executor="inline")
    assert (run.ranks, [fold.clips for fold in run.folds]) == (True, [[6, 7]])

    write_clip(tmp_path / "0.wav", noise("same"))
    write_clip(tmp_path / "6.wav", noise("same"))
    with pytest.raises(UserError, match=r"(?s)0.wav \(x, train\), 6.wav \(x, test.*leaks=allow"):
        load_dataset(file)
    assert check_data(f"{file}[leaks=allow]").ok
    [run] = escbench.run("mfcc-knn[neighbours=1]", f"{file}[leaks=allow]", executor="inline")
    assert (run.ranks, "leaky split" in run.dataset.caveats) == (False, True)
    assert "'clips.csv[leaks=allow]'" in run.about.command


def test_a_plugin_gives_splits_and_cuts_and_may_be_allowed_to_leak(tmp_path):
    path = write_clip(tmp_path / "long.wav", noise(0, seconds=4))

    def opened(text, fingerprint=""):
        @escbench.dataset("mine", fingerprint=fingerprint)
        def mine():
            sides = ["train", "train", "Test", "Test"]
            return escbench.Dataset(
                [
                    escbench.Clip(f"c{n}", path, "xy"[n % 2], split=side, start=n, end=n + 1)
                    for n, side in enumerate(sides)
                ]
            )

        return load_dataset(text, plugins=[mine])

    with pytest.raises(UserError, match=r"(?s)recording long.wav.*mine\[leaks=allow\]"):
        opened("mine")
    corpus = opened("mine[leaks=allow]")
    assert (corpus.record.name, corpus.argument) == ("mine", "mine[leaks=allow]")
    assert (corpus.record.leaks, corpus.cuts[1]) == (True, (1, 2))
    official = opened("mine", corpus.record.fingerprint).record
    assert (official.fold_origin, official.leaks) == ("official", False)
