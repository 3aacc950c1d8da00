import json
import re
import shlex

import pytest

import escbench
from escbench import UserError, load_dataset
from support.datasets import class_folders, manifest, write_clip

LABELS = [0, 1] * 3


def publish(top, table, header, row, audio):
    """Six clips in two classes. `row` and `audio` have {n} and {label} in them."""
    fields = [{"n": n, "label": "xy"[n % 2], "place": f"p{n // 2}"} for n in range(6)]
    for each in fields:
        write_clip(top / audio.format(**each))
    (file := top / table).parent.mkdir(exist_ok=True)
    file.write_text("\n".join(filter(None, [header, *(row.format(**each) for each in fields)])))
    return file


def suggested(error):
    return shlex.split(re.search(r"--dataset (.*\]['\"])", str(error.value))[1])[0]


@pytest.mark.parametrize(
    ("table", "header", "row", "audio"),
    [
        ("meta.csv", "filename\tscene_label", "audio/{n}.wav\t{label}", "audio/{n}.wav"),
        ("setup/train.csv", "filename\tscene_label", "audio/{n}.wav\t{label}", "audio/{n}.wav"),
        (
            "train.csv",
            "primary_label,filename",
            "{label},{label}/{n}.ogg",
            "train_audio/{label}/{n}.ogg",
        ),
        ("train.csv", "primary_label,filename", "{label},{n}.ogg", "short_audio/{label}/{n}.ogg"),
        ("train.csv", "fname,label,manually_verified", "{n}.wav,{label},1", "audio_train/{n}.wav"),
        ("curated.csv", "fname,labels", "{n}.wav,{label}", "curated/{n}.wav"),
        ("meta/subset.csv", "filename,category", "{n}.wav,{label}", "audio/{n}.wav"),
        ("metadata.csv", "file_name,label", "data/{n}.wav,{label}", "data/{n}.wav"),
        ("metadata.jsonl", "", '{{"file_name": "{n}.wav", "label": ["{label}"]}}', "{n}.wav"),
    ],
)
def test_the_usual_headings_and_folders_work_as_they_are(tmp_path, table, header, row, audio):
    corpus = load_dataset(publish(tmp_path, table, header, row, audio))
    assert (corpus.record.classes, corpus.record.labels) == (["x", "y"], LABELS)
    assert corpus.paths[1] == tmp_path / audio.format(n=1, label="y")


def test_dcase_locations_are_groups_and_its_two_lists_are_a_split(tmp_path):
    header, row = "filename\tscene_label\tidentifier", "audio/{n}.wav\t{label}\t{place}"
    file = publish(tmp_path, "setup/fold1_train.csv", header, row, "audio/{n}.wav")
    assert load_dataset(file).record.groups == ["p0", "p0", "p1", "p1", "p2", "p2"]
    lines = file.read_text().splitlines()
    file.write_text("\n".join(lines[:5]))
    file.with_name("fold1_evaluate.csv").write_text("\n".join([header, *lines[5:]]))
    record = load_dataset(f"{file}[test=fold1_evaluate.csv]").record
    assert record.sides == ["train"] * 4 + ["test"] * 2


def test_a_hugging_face_folder_is_read_with_its_split(tmp_path):
    for side in ("train", "test"):
        row = side + "{n}.wav"
        publish(tmp_path / "data" / side, "metadata.csv", "file_name,label", row + ",{label}", row)
    record = load_dataset(tmp_path).record
    assert (record.sides, record.labels) == (["test"] * 6 + ["train"] * 6, LABELS * 2)


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("id,Take name,What it is", "{n},{n}.wav,{label}", "[path=Take name,label=What it is]"),
        ("", "{n}.wav\t{label}\t{n}", "[path=1,label=2]"),
        ("path,label,group_id", "{n}.wav,{label},{place}", "[group=group_id]"),
    ],
)
def test_the_error_shows_the_option_to_type(tmp_path, header, row, options):
    file = publish(tmp_path, "meta.txt", header, row, "{n}.wav")
    with pytest.raises(UserError) as error:
        load_dataset(file)
    assert suggested(error) == f"{file}{options}"
    assert load_dataset(suggested(error)).record.labels == LABELS


def test_audio_in_two_folders_is_not_guessed(tmp_path):
    for folder in ("audio_16k", "audio_44k"):
        file = publish(tmp_path, "t.csv", "path,label", "{n}.wav,{label}", folder + "/{n}.wav")
    with pytest.raises(UserError, match="several folders: audio_16k, audio_44k") as error:
        load_dataset(file)
    assert load_dataset(suggested(error)).paths[0].parent.name == "audio_16k"


@pytest.mark.parametrize("written", ["../takes", "{top}/takes"])
def test_the_published_command_reproduces_the_run_and_has_no_local_folder(
    tmp_path, monkeypatch, written
):
    top = tmp_path / "alice"
    file = publish(top, "meta/m.csv", "a,b,c", "{n}.wav,{label},{place}", "takes/{n}.wav")
    dataset = f"{file}[path=a,label=b,group=c,audio={written.format(top=top)}]"
    [run] = escbench.run("mfcc-knn[neighbours=1]", dataset, folds=[1], executor="inline")
    [exported] = escbench.export(run.id, out=tmp_path / "out")
    assert "alice" not in exported.read_text()
    words = shlex.split(json.loads(exported.read_text())["about"]["command"])
    argument = words[words.index("--dataset") + 1]
    assert argument == "m.csv[path=a,label=b,group=c,audio=../takes]"
    monkeypatch.chdir(file.parent)
    assert load_dataset(argument).record == run.dataset


def test_a_far_audio_folder_is_published_by_its_name(tmp_path):
    file = publish(tmp_path, "meta/m.csv", "path,label", "{n}.wav,{label}", "bob/takes/{n}.wav")
    assert load_dataset(f"{file}[audio={tmp_path}/bob/takes]").argument == "m.csv[audio=takes]"


def test_a_path_that_exists_never_has_options(tmp_path):
    class_folders(tmp_path / "set", ("a", "b"))
    root = class_folders(tmp_path / "set[names=ignore]")
    for text in (str(root), f"{root}[leaks=allow]"):
        assert load_dataset(text).record.classes == ["cat", "dog"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("lable=x", "no option 'lable'. Did you mean label"),
        ("group=site", "no column 'site'. Found: path, label"),
        ("leaks=maybe", "Write leaks=allow"),
        ("audio=elsewhere", "None of the files"),
        ("test=absent.csv", "no file"),
        ("label", "Cannot read"),
    ],
)
def test_wrong_options(tmp_path, options, message):
    file = manifest(tmp_path, ["a.wav,x", "b.wav,y"], "path,label")
    with pytest.raises(UserError, match=message):
        load_dataset(f"{file}[{options}]")


@pytest.mark.parametrize(
    "labels",
    [["bark", "rain", "bark,rain"], ["bark;rain", "rain;bark"], ["['a', 'b']", "['c']"]],
)
def test_several_labels_a_clip_are_refused(tmp_path, labels):
    rows = [f'{n}.wav,"{label}"' for n, label in enumerate(labels)]
    for dataset in (
        manifest(tmp_path, rows, "path,label"),
        class_folders(tmp_path / "s", labels, 1),
    ):
        with pytest.raises(UserError, match=r"several labels.*no tagging"):
            load_dataset(dataset)


def test_a_comma_alone_does_not_make_several_labels(tmp_path):
    labels = ["Chewing, mastication", "Hawk, Cooper's", "Hawk, red-tailed"]
    assert load_dataset(class_folders(tmp_path, labels, 1)).record.classes == labels


@pytest.mark.parametrize("unseen", ["\u200b", "\ufeff", "\u00ad", "\u200e", "\ufe0f", "\u2060 "])
def test_invisible_characters_are_no_difference(tmp_path, unseen):
    rows = [
        f"{n}.wav,{'abc'[n % 3]}{unseen * (n > 2)},g{n % 3}{unseen * (n > 2)}" for n in range(6)
    ]
    record = load_dataset(manifest(tmp_path, rows, "path,label,group")).record
    assert (record.classes, record.groups) == (["a", "b", "c"], ["g0", "g1", "g2"] * 2)
