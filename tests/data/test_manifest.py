import csv
import io
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from escbench import UserError, load_dataset
from escbench.data import sheets
from escbench.data.manifest import read_manifests
from escbench.data.options import DatasetOptions
from support.datasets import manifest

CLEAN = "path,label,fold,group\naudio/a.wav,01,1,x\naudio/b.wav,NA,2,y\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("manifest") / "clips.csv"

    def read(content):
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return [
            (
                clip.id,
                clip.path.relative_to(file.parent).as_posix(),
                clip.label,
                clip.fold,
                clip.group,
            )
            for clip in read_manifests([file], DatasetOptions(file.name)).clips
        ]

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("audio", "./audio"),
        CLEAN.replace(",1,", ",1.0,").replace(",2,", ",Fold 02,"),
        CLEAN.replace("path,label,fold,group", "File name,CLASS, Fold ,Group"),
        "My clips, by path,,,\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + "path,label,fold,group\n",
        ',group,fold,label,path,note\n0,y,2,NA,audio/b.wav,"two\nlines"\n1,x,1,01,audio/a.wav\n',
    ],
)
def test_ordinary_variants_read_alike(read, text):
    assert read(text) == [
        ("a.wav", "audio/a.wav", "01", 1, "x"),
        ("b.wav", "audio/b.wav", "NA", 2, "y"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "Found: nothing"),
        ("path;kind\na.wav;dog", "columns path and label.*Found: path, kind"),
        ("path,label,Label\na.wav,x,y", "two columns named label"),
        ("path,label,gruop\na.wav,x,y", "'gruop' but none named group"),
        ("path,label,Fold number\na.wav,x,1", "'Fold number' but none named fold"),
        ("title\npath,label\na.wav,", "line 3 has no label"),
        ("path,label\na.wav,dog, barking", "line 2 has more cells"),
        ("path,label,fold\na.wav,dog,one", "line 2 has the fold 'one'"),
        ("path,label,fold\na.wav,dog,1.5", "line 2 has the fold '1.5'"),
        ("path,label\na.wav,dog\n./a.wav,cat", "line 3 repeats a.wav from line 2.*several labels"),
        ('path,label,note\na.wav,dog,"open\nb.wav,cat,', "line 2 is not valid CSV"),
        ('path,label\na.wav,"dog\nb.wav,cat"', "line 2 has a line break"),
        ("path,label\né.wav,dog".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_ambiguous_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_spellings_of_a_group_are_one_group(read):
    assert {row[4] for row in read("path,label,group\na.wav,x,Site1\nb.wav,y,site1")} == {"Site1"}


def test_repeated_file_names_get_ids_without_folders(read):
    rows = read("path,label\nann/1.wav,dog\nbob/1.wav,dog\ncid/1.wav,cat")
    assert [row[0] for row in rows] == ["dog/1.wav", "dog/1.wav#2", "cat/1.wav"]


@pytest.mark.parametrize(
    "times", ["1200.5;1203", "1200,5;1203", "1.200,50;1203", "1,200.5;1.203E3"]
)
def test_times_read_alike_in_every_locale(tmp_path, times):
    (file := tmp_path / "clips.csv").write_text(f"path;label;start;end\na.wav;x;{times}")
    assert read_manifests([file], DatasetOptions()).clips[0].cut == (1200.5, 1203)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 2)
    assert len(read(CLEAN)) == 2
    with pytest.raises(UserError, match="limit of 2 rows"):
        read(CLEAN + "c.wav,x,1,z")
    monkeypatch.setattr(sheets, "MAX_MEGABYTES", 0)
    with pytest.raises(UserError, match="limit of 0 MB"):
        read(CLEAN)


WORDS = st.text("abé猫019 ,;|\"'=#-", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(
    rows=st.lists(st.tuples(WORDS, WORDS, st.integers(0, 99), WORDS), unique_by=lambda r: r[0]),
    order=st.permutations(range(4)),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from(["", "\ufeff", "Field study; 2024\n\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
)
def test_what_a_spreadsheet_saves_reads_back(
    read, rows, order, separator, ending, quoting, above, case
):
    rows = [(f"{name}.wav", *rest) for name, *rest in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    for row in [[case(name) for name in ("path", "label", "fold", "group")], *rows]:
        writer.writerow([row[column] for column in order])
    assert [row[1:] for row in read(above + text.getvalue())] == sorted(rows)


@settings(max_examples=20)
@given(
    st.text("a1.,;\"\n\\/[]='~\0 ", max_size=20), st.sampled_from(["", "path=", "audio=", "test="])
)
def test_any_options_give_a_dataset_or_a_message(tmp_path_factory, value, key):
    folder = tmp_path_factory.getbasetemp() / "options"
    file = manifest(folder, ["a.wav,x", "b.wav,y"], "path,label")
    with suppress(UserError):
        assert load_dataset(f"{file}[{key}{value}]").record.classes


@given(st.binary(max_size=30) | st.text('a1,;"\n\r\0\\/~.', max_size=30).map(str.encode))
@example(b"~\0a,x")
def test_any_bytes_give_clips_or_a_message(tmp_path_factory, tail):
    file = tmp_path_factory.getbasetemp() / "any.csv"
    file.write_bytes(b"path,label\n" + tail)
    with suppress(UserError):
        assert all(clip.label for clip in read_manifests([file], DatasetOptions(file.name)).clips)
