"""Which column of a manifest holds what, and the numbers in them."""

import difflib
import re
from collections.abc import Sequence

from escbench.data.naming import some
from escbench.data.options import COLUMNS, DatasetOptions
from escbench.data.sheets import Sheet, names_audio
from escbench.data.sides import side_word
from escbench.errors import UserError
from escbench.results.portable import normalised

# The usual headings, the best first. Letter case, spaces and punctuation make no difference.
HEADINGS = {
    "path": "path filepath file filename fname slice_file_name audio_path audio_file "
    "audio_filename begin_file begin_path",
    "label": "label class category scene_label event_label primary_label class_name labels "
    "annotation species",
    "fold": "fold",
    "split": "split",
    "group": "group src_file fsID",
    "start": "start start_time start_s start_seconds onset begin begin_time begin_time_(s)",
    "end": "end end_time end_s end_seconds offset stop end_time_(s)",
}
RAVEN_SUFFIX = ".selections.txt"

_FOLD = re.compile(r"(?:fold[ _-]?)?(\d{1,9})(?:[.,]0+)?", re.IGNORECASE)
_SECONDS = re.compile(r"\+?(\d{1,9}[.,]?\d*|[.,]\d+)(e[+-]?\d\d?)?", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}(,\d{3}\.|\.\d{3},|[ '’\xa0\u202f]\d{3}[.,]?)\d*")  # noqa: RUF001
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def required(name: str) -> list[str]:
    """The columns that a file of this name must have. Raven names a table after its recording."""
    return ["label"] if name.lower().endswith(RAVEN_SUFFIX) else ["path", "label"]


def wanted(name: str, options: DatasetOptions) -> list[str]:
    """The headings that column `name` may have, normalised."""
    given = options.values.get(name)
    return list(map(normalised, [given] if given else HEADINGS[name].split()))


def find_columns(table: Sheet, options: DatasetOptions) -> dict[str, int]:
    """The index of each column that is there: by an option, or else by its usual headings."""
    headings = list(map(normalised, table.header))
    off = {name for name, value in options.values.items() if value.lower() == "none"}
    if off & {"start", "end"}:
        off |= {"start", "end"}
    columns: dict[str, int] = {}
    for name in sorted(COLUMNS, key=lambda name: name not in options.values):
        if name in off:
            continue
        taken = [] if name in options.values else [headings[i] for i in columns.values()]
        found = [each for each in wanted(name, options) if each in headings and each not in taken]
        if found and headings.count(found[0]) > 1:
            raise UserError(f"{table.file} has two columns named {found[0]}. Keep one.")
        if found:
            columns[name] = headings.index(found[0])
        elif name in options.values:
            raise UserError(
                f"{table.file} has no column {options.values[name]!r}. {_listing(table)}"
            )
    if missing := [name for name in required(table.file.name) if name not in columns]:
        raise _unnamed(table, missing, columns, options)
    _apply_conventions(table, columns, off, options)
    _refuse_overlooked(table, columns, off, options)
    return columns


def _apply_conventions(
    table: Sheet, columns: dict[str, int], off: set[str], options: DatasetOptions
) -> None:
    """Adjust `columns` for known layouts, in which a heading's meaning depends on the others."""
    index = {normalised(heading): number for number, heading in enumerate(table.header)}
    if "scenelabel" in index and "identifier" in index and "group" not in off:
        columns.setdefault("group", index["identifier"])  # DCASE's name for the location
    if "slicefilename" in index and "start" not in options.values:
        off |= {"start", "end"}  # UrbanSound8K's times are in the source, and its files are cut
        columns.pop("start", None)
        columns.pop("end", None)
    if "start" in columns and "end" not in columns and "duration" in index:
        columns["duration"] = index["duration"]
    if "start" in columns and "start" not in options.values and "fileoffsets" in index:
        columns["offset"] = index["fileoffsets"]  # Raven's times run on from one file to the next
    if "split" in columns or "split" in off:
        return
    for number in range(len(table.header)):  # a split is known by its values, whatever its heading
        if number not in (columns.get("path"), columns["label"]):
            values = set(table.column(number))
            words = set(map(side_word, values)) - {""} if len(values) <= 10 else set()
            if len(words) > 1:
                columns["split"] = number
                if columns.get("fold") == number:
                    del columns["fold"]
                return


def _refuse_overlooked(
    table: Sheet, columns: dict[str, int], off: set[str], options: DatasetOptions
) -> None:
    """Raise for a column that looks misspelt. Ignoring it could leak or score wrong audio."""
    unused = [each for number, each in enumerate(table.header) if number not in columns.values()]
    close = {
        name: heading
        for name in ("fold", "group", "start", "end")
        for heading in reversed(unused)
        if name not in columns and name not in off and _resembles(normalised(heading), name)
    }
    if not {"start", "end"} <= {*close, *columns}:  # one alone is rarely a time: `endangered`
        close = {name: heading for name, heading in close.items() if name in ("fold", "group")}
    if "duration" in columns:
        close.pop("end", None)
    if close:
        name, heading = next(iter(close.items()))
        raise UserError(
            f"{table.file} has a column {heading!r} but none named {name}. If that is what it "
            f"holds, give {options.adding(**close)}, and if not, {name}=none."
        )
    if ("start" in columns) != ("end" in columns or "duration" in columns):
        has, lacks = ("start", "end") if "start" in columns else ("end", "start")
        raise UserError(
            f"{table.file} has a column {table.header[columns[has]]!r} but no {lacks}. Name it "
            f"with {lacks}=COLUMN, or use whole files: {options.adding(start='none')}"
        )


def _resembles(heading: str, name: str) -> bool:
    alike = heading.startswith(name) or difflib.get_close_matches(name, [heading], cutoff=0.75)
    return bool(alike) and not heading.startswith("folder")


def _unnamed(
    table: Sheet, missing: list[str], columns: dict[str, int], options: DatasetOptions
) -> UserError:
    """The error for missing columns. It shows the option to type, with the likeliest ones."""
    cells = dict(zip(table.header, table.rows[0] if table.rows else table.header, strict=False))
    taken = ["", *(table.header[number] for number in columns.values())]
    free = {heading: cell for heading, cell in cells.items() if heading not in taken}
    files = [heading for heading, cell in free.items() if names_audio(cell)]
    words = sorted(
        (heading for heading in free if heading not in files),
        key=lambda heading: not re.search(r"[^\W\d]", free[heading]),
    )
    likeliest = {"path": [*files, "COLUMN"][0], "label": [*words, "COLUMN"][0]}
    return UserError(
        f"{table.file} needs the columns path and label, with one label a clip. {_listing(table)} "
        f"Name them, as in {options.adding(**{name: likeliest[name] for name in missing})}"
    )


def _listing(table: Sheet) -> str:
    return f"Found: {some([cell[:40] for cell in table.header if cell], 20) or 'nothing'}."


def folds_in(table: Sheet, column: int) -> list[int | None]:
    folds: list[int | None] = []
    for row, text in enumerate(table.column(column)):
        number = _FOLD.fullmatch(text)
        if text and not number:
            raise UserError(
                f"{table.place(row)} has the fold {text!r}. Write a whole number, such as 1."
            )
        folds.append(int(number[1]) if number else None)
    return folds


def seconds_in(table: Sheet, columns: Sequence[int], cure: str) -> list[list[float | None]]:
    """Each column's times. The decimal mark is a point or a comma, but the same throughout."""
    cells = [[_ungrouped(text) for text in table.column(column)] for column in columns]
    written = {text: row for column in cells for row, text in enumerate(column) if text}
    for text, row in written.items():
        if not _SECONDS.fullmatch(text):
            raise UserError(
                f"{table.place(row)} has the time {text!r}. Write seconds from the start of the "
                f"file, such as 62.5, or use whole files: {cure}"
            )
    commas = [text for text in written if "," in text]
    doubtful = [text for text in commas if _MAYBE_THOUSANDS.fullmatch(text)]
    has_points = any("." in text for text in written)
    # Spreadsheets separate cells by semicolons where the comma is their decimal mark.
    is_decimal = len(doubtful) < len(commas) or (table.separator == ";" and not has_points)
    if commas and has_points and not doubtful:
        doubtful = [text for text in written if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text)]
    if doubtful and (has_points or not is_decimal):
        raise UserError(
            f"{table.place(written[doubtful[0]])} has the time {doubtful[0]!r}, whose mark may be "
            "for decimals or for thousands. Write every time with a decimal point only."
        )
    return [[float(text.replace(",", ".")) if text else None for text in each] for each in cells]


def _ungrouped(text: str) -> str:
    """`1,234.5` and `1 234,5` without the mark for thousands, which leaves no doubt in them."""
    if not _GROUPED.fullmatch(text):
        return text
    return re.sub(r"\D", "", text, count=1)
