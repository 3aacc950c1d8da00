"""A user's table with one row a clip."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from escbench.data import columns as headings
from escbench.data.audio import SUFFIXES, Cut
from escbench.data.columns import RAVEN_SUFFIX, find_columns, folds_in, seconds_in
from escbench.data.dataset import WHOLE, Clip, Dataset
from escbench.data.naming import named_by_file, some, tidy, visible
from escbench.data.options import DatasetOptions
from escbench.data.sheets import Sheet, names_audio, read_sheet
from escbench.data.sides import side_word, split_level
from escbench.errors import UserError
from escbench.results.portable import normalised

_AUDIO_FOLDER = re.compile(r"audio|wav|clip|sound|recording")
_SAMPLED = 20  # rows by which a folder is judged to hold a manifest's audio


def read_manifests(files: Sequence[Path], options: DatasetOptions) -> Dataset:
    """The clips of some tables, and of those that the options `validation` and `test` name."""
    notes: list[str] = []
    clips = [clip for file in files for clip in _clips(_table(file, options), options, notes)]
    if lists := [side for side in ("validation", "test") if side in options.values]:
        clips = [replace(clip, fold=None, split=clip.split or "train") for clip in clips]
    for side in lists:
        if not os.path.isfile(file := options.file(side, files[0].parent)):  # noqa: PTH113
            raise UserError(f"There is no file {file}. Give {side}= relative to the manifest.")
        held_out = _clips(_table(file, options), options, notes)
        clips += [replace(clip, fold=None, split=side) for clip in held_out]
    if "split" not in options.values and not any(c.split or c.fold is not None for c in clips):
        clips = _split_by_folders(clips)
    if unlisted := _unlisted({str(clip.path) for clip in clips}):
        notes.append(f"Audio beside the listed clips is not in the manifest: {some(unlisted)}.")
    return Dataset(named_by_file(clips), notes=list(dict.fromkeys(notes)))


def manifests_in(folder: Path, options: DatasetOptions) -> list[Path]:
    """The tables that label a folder's audio, as Hugging Face and Raven lay them out."""
    patterns = ("metadata.csv", "metadata.jsonl", f"*{RAVEN_SUFFIX}")
    files = [
        file
        for depth in ("", "*/", "data/*/")
        for pattern in patterns
        for file in sorted(folder.glob(depth + pattern))
        if file.is_file() and not any(part[0] == "." for part in file.relative_to(folder).parts)
    ]
    return [file for file in dict.fromkeys(files) if _labels_its_folder(file, options)]


def _labels_its_folder(file: Path, options: DatasetOptions) -> bool:
    with file.open("rb") as content:
        first = content.readline(1 << 16).decode(errors="replace")
    cells = set(map(normalised, re.split(r"[,;:\t]", first)))
    is_theirs = "file_name" in first or file.name.endswith(RAVEN_SUFFIX)
    return is_theirs and not cells.isdisjoint(headings.wanted("label", options))


def _table(file: Path, options: DatasetOptions) -> Sheet:
    needed = [headings.wanted(name, options) for name in headings.required(file.name)]

    def is_header(cells: list[str]) -> bool:
        return all(set(map(normalised, cells)).intersection(each) for each in needed)

    return read_sheet(file, is_header)


def _clips(table: Sheet, options: DatasetOptions, notes: list[str]) -> list[Clip]:
    columns = find_columns(table, options)
    unused = [each for i, each in enumerate(table.header) if each and i not in columns.values()]
    if unused and not ("group" in columns and {"fold", "split"}.intersection(columns)):
        notes.append(f"Unused columns: {some(unused, 8)}.")
    blank = [""] * len(table.rows)
    cells = {name: _text_in(table, columns, name) or blank for name in ("path", "label", "group")}
    splits = _splits_in(table, columns, options) or blank
    folds: Sequence[int | None] = [None] * len(table.rows)
    if "fold" in columns and splits is blank:
        folds = folds_in(table, columns["fold"])
    elif "fold" in columns:
        notes.append(f"The split is used. For the folds, give {options.adding(split='none')}")
    if "path" not in columns:
        cells["path"] = [_recording_of(table.file, options)] * len(table.rows)
    paths = _located(table.file, cells["path"], cells["label"], folds, options, notes)
    cuts = _cuts_in(table, columns, options)
    spellings: dict[str, str] = {}
    clips = []
    for row in _distinct_rows(table, paths, cuts, cells["label"]):
        # Two spellings of a group must not put one recording on both sides.
        group = tidy(cells["group"][row])
        group = spellings.setdefault(visible(group).casefold(), group)
        label = tidy(cells["label"][row])
        clips.append(Clip("", Path(paths[row]), label, folds[row], group, splits[row], *cuts[row]))
    return clips


def _text_in(table: Sheet, columns: dict[str, int], name: str) -> list[str]:
    cells = table.column(columns[name]) if name in columns else []
    for row, cell in enumerate(cells):
        if name != "group" and not visible(cell):
            raise UserError(f"{table.place(row)} has no {name}. Fill it in, or remove the row.")
        if "\n" in cell or "\r" in cell:
            raise UserError(f"{table.place(row)} has a line break in a value. Check its quotes.")
    return cells


def _splits_in(table: Sheet, columns: dict[str, int], options: DatasetOptions) -> list[str]:
    """Each row's side of the split. It is empty unless the rows are on at least two sides."""
    cells = table.column(columns["split"]) if "split" in columns else []
    if not any(cells):
        return []
    for row, cell in enumerate(cells):
        if not side_word(cell):
            heading = table.header[columns["split"]]
            instead = {"fold": heading} if cell.isdecimal() else {"split": "none"}
            raise UserError(
                f"{table.place(row)} has the split {cell!r}. Write train, validation or test. "
                f"If {heading} is no fixed split, give {options.adding(**instead)}"
            )
    return cells if len(set(map(side_word, cells))) > 1 else []


def _cuts_in(table: Sheet, columns: dict[str, int], options: DatasetOptions) -> list[Cut]:
    if "start" not in columns:
        return [WHOLE] * len(table.rows)
    names = ["start", "end" if "end" in columns else "duration"]
    names.append("offset" if "offset" in columns else "start")
    times = seconds_in(table, [columns[name] for name in names], options.adding(start="none"))
    cuts: list[Cut] = []
    for row, (start, end, offset) in enumerate(zip(*times, strict=True)):
        if start is None and end is not None:
            raise UserError(f"{table.place(row)} has an end but no start. Fill it in, even if 0.")
        start = start or 0.0
        if end is not None and "duration" in columns:
            end += start
        if end is not None and end <= start:
            raise UserError(
                f"{table.place(row)} starts at {start:g} s and ends at {end:g} s. "
                "A clip must end after it starts."
            )
        shift = 0.0 if offset is None else offset - start
        # To the microsecond, so that the digits that a spreadsheet drops make no difference.
        cuts.append((round(start + shift, 6), None if end is None else round(end + shift, 6)))
    return cuts


def _distinct_rows(
    table: Sheet, paths: list[str], cuts: list[Cut], labels: list[str]
) -> Iterator[int]:
    has_views = "view" in map(normalised, table.header)  # Raven lists a selection once for each
    rows: dict[tuple[str, Cut], int] = {}
    for row, clip in enumerate(zip(paths, cuts, strict=True)):
        first = rows.setdefault(clip, row)
        if first == row:
            yield row
        elif labels[first] != labels[row] or not has_views:
            cause = "" if labels[first] == labels[row] else " A clip cannot have several labels."
            raise UserError(
                f"{table.place(row)} repeats {Path(clip[0]).name} from line {table.lines[first]}."
                f"{cause} Keep one row."
            )


def _recording_of(table: Path, options: DatasetOptions) -> str:
    """The audio file of a Raven table: `dawn.wav` for `dawn.Table.1.selections.txt`."""
    stem = re.sub(r"(?i)(\.[^.]+\.\d+)?\.selections\.txt$", "", table.name)
    folder = options.file("audio", table.parent) if "audio" in options.values else table.parent
    names = (stem + each for suffix in SUFFIXES for each in (suffix, suffix.upper()))
    return next((name for name in names if os.path.isfile(folder / name)), f"{stem}.wav")  # noqa: PTH113


def _located(
    file: Path,
    written: list[str],
    labels: list[str],
    folds: Sequence[int | None],
    options: DatasetOptions,
    notes: list[str],
) -> list[str]:
    """Each row's file: from the manifest's folder, or else from the one nearby that has them."""
    # Plain strings, because pathlib would take most of the time on a large manifest.
    home = f"{Path.home().as_posix()}/"
    written = [text.replace("\\", "/") for text in written]
    written = [home + text[2:] if text.startswith("~/") else text for text in written]

    def path(row: int, folder: Path, within: str = "") -> str:
        inner = within.format(label=labels[row], fold=folds[row])
        return os.path.normpath(os.path.join(folder, inner, written[row]))  # noqa: PTH118

    rows = range(len(written))
    is_named = "audio" in options.values
    first = options.file("audio", file.parent) if is_named else file.parent
    if any(os.path.exists(path(row, first)) for row in rows):  # noqa: PTH110
        return [path(row, first) for row in rows]
    sample = rows[:: len(rows) // _SAMPLED + 1]
    fitting = {
        os.path.realpath(path(0, folder, within)).lower(): (folder, within)
        for folder in ([first] if is_named else _nearby(file))
        for within in ("", "{label}", "fold{fold}")
        if 2 * sum(os.path.isfile(path(row, folder, within)) for row in sample) > len(sample)  # noqa: PTH113
    }
    routes = [Path(os.path.relpath(each, file.parent)).as_posix() for each, _ in fitting.values()]
    if len(fitting) > 1:
        raise UserError(
            f"The files that {file} lists are in several folders: {some(routes)}. "
            f"Choose one, as in {options.adding(audio=routes[0])}"
        )
    folder, within = next(iter(fitting.values()), (first, ""))
    if folder != first:
        notes.append(f"The audio is read from {folder}.")
    return [path(row, folder, within) for row in rows]


def _nearby(file: Path) -> list[Path]:
    """Where published datasets keep their audio: beside the manifest, or beside its folder."""
    own, above = file.parent, file.parent.parent
    inside = [
        folder
        for folder in sorted(own.glob("*/"))
        if _AUDIO_FOLDER.search(folder.name.lower()) or folder.name == file.stem
    ]
    # The folders beside its own may be other datasets, so only the plainest names count.
    beside = [above / name for name in ("audio", "Audio", "wav", "wavs", "clips")]
    return [own, above, *inside, *beside]


def _split_by_folders(clips: list[Clip]) -> list[Clip]:
    """Rows that lead into `train/` and `test/` are a split, even without a column to say so."""
    folders = [clip.path.parts[:-1] for clip in clips]
    if (level := split_level(set(folders))) is None:
        return clips
    return [replace(clip, split=each[level]) for clip, each in zip(clips, folders, strict=True)]


def _unlisted(listed: set[str]) -> list[str]:
    folders = filter(os.path.isdir, {os.path.dirname(path) for path in listed})  # noqa: PTH120
    return sorted(
        entry.name
        for folder in folders
        if os.access(folder, os.R_OK)
        for entry in os.scandir(folder)
        if entry.path not in listed and names_audio(entry.name) and not entry.name.startswith(".")
    )
