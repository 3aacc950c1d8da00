import csv
import hashlib
import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pyarrow
import pytest
import soundfile
from pyarrow import parquet

import escbench
from escbench import UserError, check_data, load_dataset
from escbench.data import audio
from escbench.folders import Folders
from escbench.registry.discovery import Registry
from escbench.workflows.run_dataset import copies_at_hand
from escbench_zoo.datasets import esc, urbansound8k
from support import official_copies
from support.datasets import noise, serving, write_clip, zipped
from support.official_copies import ESC_ROWS, URBAN_ROWS

# The 2015 folder names that are not simply the category, capitalised and with spaces.
FOLDERS_2015 = {
    "drinking_sipping": "Drinking - sipping",
    "door_wood_knock": "Door knock",
    "door_wood_creaks": "Door - wood creaks",
}


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    download = escbench.download

    def guarded(archive, root):
        assert archive.url.startswith("http://127.0.0.1:"), "no copy was found"
        return download(archive, root)

    monkeypatch.setattr(escbench, "download", guarded)


@pytest.fixture
def published(monkeypatch):
    """Makes the generated metadata the published one, by its fingerprints and its sizes."""
    registry = Registry(())
    for name, fingerprint in official_copies.FINGERPRINTS.items():
        monkeypatch.setitem(registry.get("dataset", name).traits, "fingerprint", fingerprint)
    monkeypatch.setattr(esc, "CLIPS_A_CLASS", 5)
    monkeypatch.setattr(urbansound8k, "CLIPS", len(URBAN_ROWS))


def lay_out(rows, top, table_at, *places):
    """Put a clip under each name in the metadata."""
    clip = as_wav(noise(0))
    for path in (top / place(row) for row in rows for place in places):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(clip)
    if table_at:
        write_table(top / table_at, rows)
    return top


def as_wav(wave):
    soundfile.write(file := io.BytesIO(), wave, 8000, format="WAV")
    return file.getvalue()


def write_table(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", newline="") as text:
        writer = csv.DictWriter(text, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return file


def in_its_fold(audio):
    return lambda row: f"{audio}/fold{row['fold']}/{row['slice_file_name']}"


def under(folder):
    return lambda row: f"{folder}/{row['filename']}"


def as_in_2015(row):
    major, minor = divmod(int(row["target"]), 10)
    name = FOLDERS_2015.get(row["category"], row["category"].replace("_", " ").capitalize())
    return f"{major + 1}{minor + 1:02} - {name}/{row['filename'].rpartition('-')[0]}.ogg"


KAGGLE = [under(f"audio/audio{rate}") for rate in ("", "/16000", "/44100")]


@pytest.mark.parametrize(
    ("top", "table_at", "places", "used"),
    [
        ("ESC-50-master", "meta/esc50.csv", [under("audio")], "audio"),
        ("datasets/owner/name", "esc50.csv", KAGGLE, "44100"),
        ("ESC-50", None, [as_in_2015], "101 - Dog"),
    ],
    ids=["official", "kaggle", "2015"],
)
def test_esc50_layouts(published, tmp_path, top, table_at, places, used):
    top = lay_out(ESC_ROWS, tmp_path / top, table_at, *places)
    corpus = load_dataset("esc50", data=tmp_path)
    record = corpus.record
    assert (len(record.clips), record.fold_origin, corpus.clip_seconds) == (250, "official", 5)
    assert (record.classes[38], record.edition) == ("clock_tick", "")
    assert corpus.paths[0].parent.name == used
    for path in [top, top.parent, top / table_at, corpus.paths[0].parent] if table_at else [top]:
        assert load_dataset(path).record == record
    subset = load_dataset("esc10", data=tmp_path).record
    assert (len(subset.clips), subset.fold_origin) == (50, "official")


@pytest.mark.parametrize(
    ("table_at", "audio"), [("metadata/UrbanSound8K.csv", "audio"), ("UrbanSound8k.csv", ".")]
)
def test_urbansound8k_layouts(published, tmp_path, table_at, audio):
    top = lay_out(URBAN_ROWS, tmp_path / "UrbanSound8K", table_at, in_its_fold(audio))
    corpus = load_dataset("urbansound8k", data=tmp_path)
    record = corpus.record
    assert (len(record.clips), record.fold_numbers) == (200, list(range(1, 11)))
    assert (record.fold_origin, record.duration, corpus.clip_seconds) == ("official", 4, None)
    assert (record.classes[3], len(set(record.groups)), record.edition) == ("sound_g", 100, "")
    assert load_dataset(top / audio).record == record


def test_the_official_metadata_gives_the_declared_fingerprints(real_data, tmp_path):
    def copy(table, place):
        with (real_data / "metadata" / table).open() as file:
            return lay_out(list(csv.DictReader(file)), tmp_path / table[:3], table, place)

    urban = load_dataset(copy("UrbanSound8K.csv", in_its_fold("."))).record
    assert (len(urban.clips), len(set(urban.groups)), urban.name) == (8732, 1297, "urbansound8k")
    report = check_data(copy("esc50.csv", under("audio")))
    sources = sorted(line.split()[1].strip(":") for line in report.spanning)
    assert (report.ok, sources) == (True, ["131943", "134049", "209698", "234879"])
    with (real_data / "metadata" / "esc50.csv").open() as file:
        old = lay_out(list(csv.DictReader(file)), tmp_path / "2015", None, as_in_2015)
    assert load_dataset(old).record.fingerprint == report.fingerprint
    assert load_dataset("esc10", data=old).record.fold_origin == "official"


def test_official_folds_pass_even_if_their_clips_share_audio(published, tmp_path):
    report = check_data(lay_out(ESC_ROWS, tmp_path / "a", "meta/esc50.csv", under("audio")))
    assert (report.ok, report.leaks, len(report.duplicates)) == (True, [], 1)


def test_a_changed_copy_is_refused(published, tmp_path):
    top = lay_out(ESC_ROWS, tmp_path / "a", "esc50.csv", under("audio"))
    (top / "audio" / "1-100-A-0.wav").unlink()
    with pytest.raises(UserError, match=r"1-100-A-0.wav is missing"):
        load_dataset(top)
    table = top / "esc50.csv"
    table.write_text(table.read_text().replace(",0,dog,", ",1,rooster,", 1))
    with pytest.raises(UserError, match="not the published dataset"):
        load_dataset(top)
    table.write_text(table.read_text().replace("src_file", "source"))
    with pytest.raises(UserError, match="not the published file"):
        load_dataset(top)


def test_a_filtered_official_table_is_the_users_manifest(published, tmp_path):
    top = lay_out(ESC_ROWS, tmp_path / "ESC-50", None, under("audio"))
    table = top / "meta" / "esc50.csv"
    write_table(table, [row for row in ESC_ROWS if row["esc10"]])
    assert load_dataset(table).record.name == "esc10"
    for row in ESC_ROWS[:15]:
        write_clip(top / "audio" / row["filename"])
    record = load_dataset(write_table(table, ESC_ROWS[:15])).record
    assert (record.name, record.fold_origin) == ("esc50-own", "given")
    assert (record.folds[2:4], record.groups[2:4]) == ([1, 2], ["102", "200"])

    rows = URBAN_ROWS[:40]  # whose start and end are times in the source, not in the file
    for row in rows:
        write_clip(tmp_path / "urban" / in_its_fold("audio")(row))
    corpus = load_dataset(write_table(tmp_path / "urban" / "metadata" / "UrbanSound8K.csv", rows))
    assert (corpus.cuts, len(set(corpus.record.groups)), len(corpus.paths)) == ((), 20, 40)


def write_shards(top, rows, audio):
    (top / "data").mkdir(parents=True)
    for number, name in enumerate(["train-00000-of-00001", "test-00000-of-00001"]):
        table = pyarrow.Table.from_pylist([row | {"audio": audio(row)} for row in rows[number::2]])
        parquet.write_table(table, top / "data" / f"{name}.parquet")
    return top


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("esc50", [{key: row[key] for key in ("filename", "category")} for row in ESC_ROWS]),
        ("urbansound8k", URBAN_ROWS),
    ],
)
def test_parquet_copies_get_the_official_folds(published, tmp_path, name, rows):
    def audio(row):
        return {"bytes": as_wav(noise(row)), "path": None}

    top, cache = write_shards(tmp_path / "data" / "copy", rows, audio), tmp_path / "cache"
    corpus = load_dataset(name, data=tmp_path / "data", cache=cache)
    assert (corpus.record.name, corpus.record.fold_origin) == (name, "official")
    assert corpus.paths[0].read_bytes() == audio(rows[0])["bytes"]
    for path in [top, top / "data", min((top / "data").iterdir())]:
        assert load_dataset(path, cache=cache).record == corpus.record
    escbench.free_disk("cache", cache=cache)
    assert not corpus.paths[0].exists()


@pytest.mark.parametrize(
    ("change", "audio", "message"),
    [
        ({"filename": "../../out.wav"}, {"bytes": b"x"}, "has a clip named"),
        ({}, {"path": "elsewhere.wav"}, "does not hold the audio files"),
        ({}, {"bytes": as_wav(noise(0))}, "not the published dataset"),
    ],
)
def test_unusable_parquet_copies(tmp_path, change, audio, message):
    top = write_shards(tmp_path / "copy", [row | change for row in ESC_ROWS[::24]], lambda _: audio)
    with pytest.raises(UserError, match=message):
        load_dataset(top, cache=tmp_path / "cache")
    assert not list(tmp_path.rglob("out.wav"))


def test_esc10_by_its_path_is_official_and_is_not_decoded(real_data, tmp_path, monkeypatch):
    monkeypatch.delattr(audio, "sound_of")
    corpus = load_dataset(real_data / "ESC-10", cache=tmp_path)
    assert (corpus.argument, corpus.record.fold_origin) == ("esc10", "official")
    assert corpus.record.folds == [int(path.name[0]) for path in corpus.paths]


def test_esc10_downloads_and_verifies(real_data, tmp_path, monkeypatch):
    clips = (real_data / "ESC-10").glob("*/*.ogg")
    files = {f"ESC-10-553c/{path.parent.name}/{path.name}": path.read_bytes() for path in clips}
    with serving(zipped(files | {min(files): b"swapped"})) as (url, _):
        monkeypatch.setattr(esc, "ESC10_ARCHIVE", replace(esc.ESC10_ARCHIVE, url=url))
        with pytest.raises(UserError, match="digest of"):
            load_dataset("esc10", data=tmp_path)
    with serving(zipped(files)) as (url, _):
        monkeypatch.setattr(esc, "ESC10_ARCHIVE", replace(esc.ESC10_ARCHIVE, url=url))
        record = load_dataset("esc10", data=tmp_path).record
    assert record == load_dataset("esc10", data=real_data).record


def packed(top):
    files = (path for path in top.rglob("*") if path.is_file())
    return zipped({path.relative_to(top.parent).as_posix(): path.read_bytes() for path in files})


def test_esc50_downloads(published, tmp_path, monkeypatch):
    top = lay_out(ESC_ROWS, tmp_path / "ESC-50-33c8", "meta/esc50.csv", under("audio"))
    with serving(packed(top)) as (url, _):
        archive = replace(esc.ESC50_ARCHIVE, url=url, digests={}, counts={"audio/*.wav": 250})
        monkeypatch.setattr(esc, "ESC50_ARCHIVE", archive)
        assert load_dataset("esc50", data=tmp_path / "data").record == load_dataset(top).record


def test_a_runs_esc10_is_found_within_esc50_and_never_downloaded(published, tmp_path, monkeypatch):
    top = lay_out(ESC_ROWS, tmp_path / "ESC-50", "meta/esc50.csv", under("audio"))
    run = SimpleNamespace(id="0" * 16, dataset=load_dataset("esc10", data=top).record)

    def found(data):
        return [each.record for each in copies_at_hand(run, Registry(), Folders.resolve(data=data))]

    assert found(top) == [run.dataset]
    with serving(packed(top)) as (url, _):
        monkeypatch.setattr(esc, "ESC10_ARCHIVE", replace(esc.ESC10_ARCHIVE, url=url))
        assert found(tmp_path / "data") == []
    assert not (tmp_path / "data").exists()


def test_urbansound8k_is_the_original_while_it_is_as_downloaded(published, tmp_path, monkeypatch):
    top = lay_out(URBAN_ROWS, tmp_path / "top", "metadata/UrbanSound8K.csv", in_its_fold("audio"))
    with serving(body := packed(top)) as (url, _):
        archive = replace(urbansound8k.ARCHIVE, url=url, md5=hashlib.md5(body).hexdigest())
        monkeypatch.setattr(urbansound8k, "ARCHIVE", archive)
        corpus = load_dataset("urbansound8k", data=tmp_path / "data")
    assert corpus.record.edition == load_dataset(tmp_path / "data").record.edition == "original"
    write_clip(corpus.paths[7])
    assert load_dataset(tmp_path / "data").record.edition == ""


def test_a_folder_of_datasets_is_not_a_folder_of_classes(tmp_path):
    lay_out(ESC_ROWS[:5], tmp_path / "ESC-50", "meta/esc50.csv", under("audio"))
    write_clip(tmp_path / "other" / "audio" / "a.wav")
    with pytest.raises(UserError, match="ESC-50 is a copy of esc50, not a class"):
        load_dataset(tmp_path)


def test_urban3(real_data):
    record = load_dataset(real_data / "urban3" / "clips.csv").record
    assert (len(record.clips), record.fold_numbers, record.duration) == (2598, [1, 2, 3], 4)
    assert record.fingerprint == "8d358c451779a6db"  # as in release 0.1.0


def test_class_folders_whose_names_show_the_recording_get_the_manifests_groups(real_data, tmp_path):
    """So a score on them is that of grouped folds, and not the far higher one of shuffled clips."""
    corpus = load_dataset(real_data / "urban3" / "clips.csv")
    record, source_of = corpus.record, {}
    for index in range(0, len(record.clips), 6):
        name = f"rec{record.groups[index]}_{index:04}.ogg"
        copy = tmp_path / "urban" / record.classes[record.labels[index]] / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(corpus.paths[index], copy)
        source_of[name] = record.groups[index]
    found = load_dataset(tmp_path / "urban").record
    placed = {(source_of[clip], fold) for clip, fold in zip(found.clips, found.folds, strict=True)}
    assert len(placed) == len(set(source_of.values())) < 0.7 * len(source_of)


def test_demo_is_whole_and_the_same_when_commands_race(tmp_path):
    usual = load_dataset("demo").record
    with ThreadPoolExecutor(3) as pool:
        raced = list(pool.map(lambda _: load_dataset("demo", cache=tmp_path).record, range(3)))
    assert raced == [usual] * 3
    assert (len(usual.clips), len(set(usual.groups)), usual.fold_origin) == (120, 60, "generated")
    report = check_data("demo")
    assert (report.ok, report.duplicates, report.spanning) == (True, [], [])
