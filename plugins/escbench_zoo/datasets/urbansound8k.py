"""UrbanSound8K (Salamon, Jacoby and Bello, 2014), as released and as Kaggle lays it out."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import escbench
from escbench_zoo.datasets import _copies, _parquet

ARCHIVE = escbench.Archive(
    "https://zenodo.org/record/1203745/files/UrbanSound8K.tar.gz",
    folder="UrbanSound8K",
    megabytes=6000,
    md5="9aa69802bbf37fb986f71ec1483a196e",
)

PARQUET = _parquet.Layout(
    table="UrbanSound8K.csv",
    columns=("slice_file_name", "fsID", "fold", "classID", "class"),
    path="audio/fold{fold}/{slice_file_name}",
)
CLIPS = 8732
SEAL = ".escbench-original"  # a file beside the audio, with its digest as it was downloaded


def read(top: Path) -> escbench.Dataset | None:
    audio = next((each for each in (top / "audio", top) if _copies.files(each, "fold1")), None)
    if not audio or not (table := _copies.metadata(top, "metadata", "urbansound8k.csv")):
        return None
    rows = _copies.rows(table, ("slice_file_name", "class", "fsID"), ("fold", "classID"))
    clips = [
        escbench.Clip(
            id=row["slice_file_name"].removesuffix(".wav"),
            path=audio / f"fold{row['fold']}/{row['slice_file_name']}",
            label=row["class"],
            fold=int(row["fold"]),
            group=row["fsID"],
        )
        for row in rows
    ]
    numbers = {row["class"]: int(row["classID"]) for row in rows}
    return escbench.Dataset(clips, sorted(numbers, key=numbers.__getitem__), duration=4.0)


def is_copy(path: Path) -> bool:
    return _copies.is_copy(path, read, CLIPS) or bool(_parquet.shards(path, PARQUET))


def edition(corpus: escbench.Corpus, just_downloaded: bool) -> str:
    """Only the archive's MD5 shows that audio is the original, so a download is sealed at once."""
    seal = corpus.paths[0].parents[1] / SEAL
    if just_downloaded:
        escbench.write_atomically(seal, corpus.record.audio)
    with suppress(OSError):
        if seal.read_text("latin-1") == corpus.record.audio:
            return escbench.ORIGINAL
    return ""


@escbench.dataset(
    "urbansound8k",
    title="UrbanSound8K",
    citation=(
        "J. Salamon, C. Jacoby and J. P. Bello, A Dataset and Taxonomy for Urban Sound Research, "
        "ACM Multimedia, 2014"
    ),
    licence="CC BY-NC 3.0",
    recording_url="https://freesound.org/s/{}/",
    fingerprint="bb54e64529d18b74",
    recognise=is_copy,
)
def urbansound8k(root: Path, cache: Path) -> escbench.Dataset:
    """8,732 clips of up to 4 s in 10 classes and 10 official folds."""
    at_hand = _copies.search(root, read) or _parquet.search(root, cache, PARQUET, read)
    dataset = at_hand or _copies.fetch(root, read, ARCHIVE)
    return replace(dataset, edition=partial(edition, just_downloaded=not at_hand))
