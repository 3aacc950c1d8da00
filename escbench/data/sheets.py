"""The cells of a CSV or JSON Lines file, however a spreadsheet saved it."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pydantic_core

from escbench.data.audio import SUFFIXES
from escbench.errors import UserError

MAX_ROWS = 2_000_000  # blank ones too; a spreadsheet saves 1,048,576 at most
MAX_MEGABYTES = 256

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_MOST_KEYS = 1000


@dataclass(frozen=True)
class Sheet:
    file: Path
    header: list[str]  # a table without one gets the columns' numbers, from 1
    rows: list[list[str]]  # each at least as wide as the header
    lines: list[int]  # where each row begins in the file
    separator: str = ""

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]

    def place(self, row: int) -> str:
        return f"{self.file}, line {self.lines[row]}"


def read_sheet(file: Path, is_header: Callable[[list[str]], bool]) -> Sheet:
    """Read a table. If no line passes `is_header`, the likeliest is taken as the header."""
    lines = _lines(file)
    if file.suffix.lower() == ".jsonl":
        return _from_json(file, lines)
    start, separator, header = _find_header(lines[:_TITLE_LINES], is_header)
    if len(lines) - start - 1 > MAX_ROWS:
        raise _too_long(file)
    if not is_header(header) and any(map(names_audio, header)):
        header = [str(number + 1) for number in range(len(header))]
    table = Sheet(file, header, [], [], separator)
    for line, row in _rows(file, lines, start, separator):
        if not any(row) or row == header or (line == start + 1 and is_header(row)):
            continue
        if any(row[len(header) :]) and is_header(header):
            raise UserError(
                f"{file}, line {line} has more cells than the header. "
                "Quote any value that holds the separator."
            )
        table.rows.append(row + [""] * (len(header) - len(row)))
        table.lines.append(line)
    return table


def names_audio(cell: str) -> bool:
    return cell.lower().endswith(SUFFIXES)


def _lines(file: Path) -> list[str]:
    if file.stat().st_size > MAX_MEGABYTES << 20:
        raise UserError(f"{file} is past the limit of {MAX_MEGABYTES} MB for a manifest. Split it.")
    try:
        with file.open(encoding="utf-8-sig", newline="") as text:
            return list(islice(text, MAX_ROWS + _TITLE_LINES + 1))
    except UnicodeDecodeError:
        raise UserError(
            f'{file} is not UTF-8 text. Save a manifest as "CSV UTF-8"; unpack an archive.'
        ) from None


def _too_long(file: Path) -> UserError:
    return UserError(f"{file} is past the limit of {MAX_ROWS:,} rows. Use fewer clips.")


def _find_header(
    lines: list[str], is_header: Callable[[list[str]], bool]
) -> tuple[int, str, list[str]]:
    """The index, separator and cells of the header, or else of the first of the fullest lines."""
    readings = []
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            reader = csv.reader(
                [line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True
            )
            cells = [cell.strip() for cell in next(reader, [])]
            if is_header(cells):
                return number, separator, cells
            readings.append((number, separator, cells))
    return max(readings, key=lambda each: sum(map(bool, each[2])), default=(0, ",", []))


def _rows(
    file: Path, lines: list[str], start: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{file}, line {line} is not valid CSV: {error}. Check its quotes."
        ) from None


def _from_json(file: Path, lines: list[str]) -> Sheet:
    if len(lines) > MAX_ROWS:
        raise _too_long(file)
    objects = {}
    for number, line in enumerate(lines, 1):
        try:
            value = pydantic_core.from_json(line) if line.strip() else {}
        except ValueError:
            value = None
        if not isinstance(value, dict):
            raise UserError(f"{file}, line {number} is not a JSON object. Write one a line.")
        if value:
            objects[number] = value
    header = list(dict.fromkeys(key for each in objects.values() for key in each))
    if len(header) > _MOST_KEYS:
        raise UserError(f"{file} is past the limit of {_MOST_KEYS:,} keys. Give each row the same.")
    rows = [[_cell(each.get(key)) for key in header] for each in objects.values()]
    return Sheet(file, header, rows, list(objects))


def _cell(value: object) -> str:
    if isinstance(value, list) and len(value) < 2:
        return _cell(value[0]) if value else ""
    return "" if value is None else str(value).strip()
