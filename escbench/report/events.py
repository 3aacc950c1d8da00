"""Events as a table for a spreadsheet, Raven or Audacity."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from escbench.arguments import several
from escbench.errors import UserError
from escbench.report.formats import comma_separated, inert
from escbench.results.portable import printable

if TYPE_CHECKING:
    from escbench.models.prediction import EventList

FORMATS = "csv", "raven", "audacity"

_CSV = "path", "start", "end", "label", "probability"
_RAVEN = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Begin Path", "File Offset (s)"),
    *("Annotation", "Probability"),
)


def event_table(found: EventList | Iterable[EventList], format: str = "csv") -> str:
    """The text of a CSV file, a Raven selection table or an Audacity label track."""
    recordings: list[EventList] = several(found, repeats=True)
    check_format(format, len(recordings))
    if format == "csv":
        return comma_separated([dict(zip(_CSV, r, strict=True)) for r in _csv(recordings)], _CSV)
    rows = _raven(recordings) if format == "raven" else _audacity(recordings)
    return "".join("\t".join(printable(str(cell)) for cell in row) + "\n" for row in rows)


def check_format(format: str, recordings: int) -> None:
    if format not in FORMATS:
        raise UserError(f"There is no format {format!r}. Choose one of: {', '.join(FORMATS)}.")
    if format == "audacity" and recordings > 1:
        raise UserError(
            f"An Audacity label track belongs to one recording, not {recordings:,}. "
            "Give one file at a time, or use the format csv or raven."
        )


def _csv(recordings: Sequence[EventList]) -> Iterator[Sequence[object]]:
    for each in recordings:
        for event in each.events:
            path, label = printable(each.path or ""), printable(event.label)
            yield path, event.start, event.end, label, round(event.probability, 4)


def _raven(recordings: Sequence[EventList]) -> Iterator[Sequence[object]]:
    """Raven opens several files as one sequence, whose times run on from file to file."""
    yield _RAVEN
    selection, earlier = 0, 0.0
    for each in recordings:
        path = Path(each.path).expanduser().absolute() if each.path else ""
        for event in each.events:
            selection += 1
            times = (f"{earlier + at:.3f}" for at in (event.start, event.end))
            where = *times, 0, each.rate // 2, path, f"{event.start:.3f}"
            answer = inert(printable(event.label)), f"{event.probability:.4f}"
            yield selection, "Spectrogram 1", 1, *where, *answer
        earlier += each.seconds


def _audacity(recordings: Sequence[EventList]) -> Iterator[Sequence[object]]:
    for each in recordings:
        yield from ((f"{e.start:.3f}", f"{e.end:.3f}", e.label) for e in each.events)
