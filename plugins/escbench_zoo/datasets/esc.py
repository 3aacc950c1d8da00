"""ESC-50 and its subset ESC-10 (Piczak, 2015), in the WAV edition and the 2015 Ogg edition."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import escbench
from escbench_zoo.datasets import _copies, _parquet
from escbench_zoo.datasets._esc_editions import edition

CITATION = "K. J. Piczak, ESC: Dataset for Environmental Sound Classification, ACM Multimedia, 2015"
ESC10_ARCHIVE = escbench.Archive(
    "https://github.com/karolpiczak/ESC-10/archive/553c8f1743b9dba6b282e1323c3ca8fa76923448.zip",
    folder="ESC-10",
    megabytes=45,
    digests={"*/*.ogg": "0f8a08a1c2bbe407"},
)
ESC50_ARCHIVE = escbench.Archive(
    "https://github.com/karolpiczak/ESC-50/archive/33c8ce9eb2cf0b1c2f8bcf322eb349b6be34dbb6.zip",
    folder="ESC-50",
    megabytes=646,
    digests={"meta/esc50.csv": "035b1ce28ce0da3c"},
    counts={"audio/*.wav": 2000},
)

# ESC-10's own folder names and the CSV's categories, in the CSV's order.
ESC10_CLASSES = {
    "dog_bark": "dog",
    "rooster": "rooster",
    "rain": "rain",
    "sea_waves": "sea_waves",
    "fire_crackling": "crackling_fire",
    "baby_cry": "crying_baby",
    "person_sneeze": "sneezing",
    "clock_tick": "clock_tick",
    "helicopter": "helicopter",
    "chainsaw": "chainsaw",
}
CLIPS_A_CLASS = 40
RENAMED = ESC10_CLASSES | {"door_knock": "door_wood_knock"}
# Kaggle's copy holds every clip three times, so one folder is chosen: 44.1 kHz if there is any.
AUDIO_FOLDERS = ("audio/audio/44100", "audio/audio", "audio", ".", "audio/audio/16000")


def official_row(stored: dict[str, str]) -> dict[str, str]:
    """A name such as `1-100032-A-0.wav` holds what a Parquet copy may have left out."""
    parts = stored["filename"].removesuffix(".wav").split("-")
    return stored | dict(zip(("fold", "src_file", "take", "target"), parts, strict=False))


PARQUET = _parquet.Layout(
    table="esc50.csv",
    columns=("filename", "category"),
    path="audio/{filename}",
    complete=official_row,
)


def read_wav_edition(top: Path) -> escbench.Dataset | None:
    if not (table := _copies.metadata(top, "meta", "esc50.csv")):
        return None
    audio = next((top / name for name in AUDIO_FOLDERS if _copies.files(top / name, ".wav")), None)
    if not audio:
        return None
    rows = _copies.rows(table, ("filename", "category", "src_file", "take"), ("fold", "target"))
    clips = [
        escbench.Clip(
            id=f"{row['fold']}-{row['src_file']}-{row['take']}",
            path=audio / row["filename"],
            label=row["category"],
            fold=int(row["fold"]),
            group=row["src_file"],
        )
        for row in rows
    ]
    targets = {row["category"]: int(row["target"]) for row in rows}
    return five_seconds(clips, sorted(targets, key=targets.__getitem__))


def read_ogg_edition(top: Path, classes: int) -> escbench.Dataset | None:
    """Files such as `101 - Dog/1-100032-A.ogg`: class, then fold, source and take."""
    folders = [each for each in _copies.folders(top) if re.match(r"\d{3} - ", each.name)]
    if len(folders) != classes:
        return None
    names = ["_".join(re.findall("[a-z]+", folder.name.lower())) for folder in folders]
    labels = [RENAMED.get(name, name) for name in names]
    clips = [
        escbench.Clip(parts[0], file, label, fold=int(parts[1]), group=parts[2])
        for folder, label in zip(folders, labels, strict=True)
        for file in _copies.files(folder, ".ogg") or _copies.files(folder, ".wav")
        if (parts := re.match(r"(\d)-(\d+)-[A-Z](?=[.-])", file.name))
    ]
    return five_seconds(clips, labels) if clips else None


def five_seconds(clips: list[escbench.Clip], classes: list[str]) -> escbench.Dataset:
    return escbench.Dataset(clips, classes, duration=5.0, fixed_length=True)


def read_esc50(top: Path) -> escbench.Dataset | None:
    return read_wav_edition(top) or read_ogg_edition(top, classes=50)


def read_esc10(top: Path) -> escbench.Dataset | None:
    """From a copy of its own, or from one of ESC-50."""
    classes = list(ESC10_CLASSES.values())
    dataset = read_ogg_edition(top, classes=10) or read_esc50(top)
    if not dataset or not set(classes) <= set(dataset.classes):
        return None
    return five_seconds([clip for clip in dataset.clips if clip.label in classes], classes)


def is_esc50(path: Path) -> bool:
    return _copies.is_copy(path, read_esc50, 50 * CLIPS_A_CLASS) or bool(
        _parquet.shards(path, PARQUET)
    )


def is_esc10(path: Path) -> bool:
    if path.is_file():  # ESC-50's CSV file, filtered to these clips and no others
        return all(
            _copies.is_copy(path, read, 10 * CLIPS_A_CLASS) for read in (read_esc10, read_esc50)
        )
    return _copies.is_copy(path, read_esc10, 10 * CLIPS_A_CLASS) and not is_esc50(path)


def find(
    root: Path, cache: Path, read: _copies.Reader, archive: escbench.Archive
) -> escbench.Dataset:
    dataset = (
        _copies.search(root, read)
        or _parquet.search(root, cache, PARQUET, read)
        or _copies.fetch(root, read, archive)
    )
    return replace(dataset, edition=partial(edition, cache=cache))


@escbench.dataset(
    "esc10",
    title="ESC-10",
    citation=CITATION,
    licence="CC BY 3.0",
    recording_url="https://freesound.org/s/{}/",
    fingerprint="e94bc8a55afb7ab6",
    recognise=is_esc10,
)
def esc10(root: Path, cache: Path) -> escbench.Dataset:
    """400 clips of 5 s in 10 classes and 5 official folds: the easier subset of ESC-50."""
    return find(root, cache, read_esc10, ESC10_ARCHIVE)


@escbench.dataset(
    "esc50",
    title="ESC-50",
    citation=CITATION,
    licence="CC BY-NC 3.0",
    recording_url="https://freesound.org/s/{}/",
    fingerprint="3ef97264831cb2ac",
    recognise=is_esc50,
)
def esc50(root: Path, cache: Path) -> escbench.Dataset:
    """2,000 clips of 5 s in 50 classes and 5 official folds."""
    return find(root, cache, read_esc50, ESC50_ARCHIVE)
