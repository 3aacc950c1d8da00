"""Does one entry really beat another?"""

from collections.abc import Iterable

from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.results import metrics, statistics
from escbench.results.entries import Entry, group_entries
from escbench.results.run import Run
from escbench.workflows.runs import open_store

Side = str | Entry | Run | Iterable[Run]


def compare(
    a: Side, b: Side, *, metric: str = metrics.DEFAULT, home: PathLike | None = None
) -> statistics.Comparison:
    """The paired difference in `metric`, a less b, with its 95% interval and p-value.

    Each side is a stored entry's id, prefix or model name, or the runs of one entry.
    """
    return statistics.compare(_entry(a, b, home), _entry(b, a, home), metric)


def _entry(side: Side, other: Side, home: PathLike | None) -> Entry:
    if isinstance(side, Entry):
        return side
    if isinstance(side, str):
        return open_store(home).find_entry(side, rival=other if isinstance(other, str) else None)
    entries = group_entries([side] if isinstance(side, Run) else side)
    if not entries:
        raise UserError("These runs have no score. Give runs that were tested, not final ones.")
    if len(entries) > 1:
        raise UserError(
            f"These runs make {len(entries)} entries. Give runs that differ only in seed."
        )
    return entries[0]
