"""See and free the space that runs and caches take."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import filelock

from escbench.arguments import several
from escbench.errors import UserError
from escbench.folders import Folders, PathLike
from escbench.results.database import Indexed
from escbench.results.layout import RunFiles
from escbench.results.own_files import (
    OwnFile,
    Use,
    cache_items,
    home_items,
    imported_evaluation_items,
    run_items,
)
from escbench.results.selection import IMPORTED
from escbench.results.store import Store
from escbench.terminal import say
from escbench.workflows.runs import open_store

FREEABLE = ("cache", "checkpoints", "weights")


@dataclass(frozen=True)
class DiskUsage:
    home: Path
    cache: Path
    totals: dict[str, int]  # bytes of results, weights, checkpoints and cache
    runs: dict[str, int]  # bytes by the id of a local run, the largest first


def disk_usage(*, home: PathLike | None = None, cache: PathLike | None = None) -> DiskUsage:
    """The space that escbench's own files take."""
    folders = Folders.resolve(home=home, cache=cache)
    totals: dict[str, int] = dict.fromkeys(get_args(Use), 0)
    runs: Counter[str] = Counter()
    for item in [*home_items(folders.home), *cache_items(folders.cache)]:
        size = item.size
        totals[item.use] += size
        if item.run:
            runs[item.run] += size
    return DiskUsage(folders.home, folders.cache, totals, dict(runs.most_common()))


def free_disk(
    what: str | Iterable[str], *, home: PathLike | None = None, cache: PathLike | None = None
) -> int:
    """Delete the `cache`, `checkpoints` or `weights`, and never a result. Returns the bytes freed.

    Whatever a running command is using stays.
    """
    uses = set(several(what))
    if unknown := uses.difference(FREEABLE):
        raise UserError(
            f"Cannot free {', '.join(sorted(unknown))}. Choose from {', '.join(FREEABLE)}; "
            "a result is removed only by its name."
        )
    folders = Folders.resolve(home=home, cache=cache)
    items = list(home_items(folders.home))
    if "cache" in uses and any(map(_is_held, {item.lock for item in items if item.lock})):
        say("The cache stays, because a fold is training from it or waits to.")
    else:
        items += cache_items(folders.cache)

    freed, busy = 0, 0
    for item in items:
        if item.use in uses:
            try:
                with _holding([item.lock]):
                    freed += _delete([item])
            except filelock.Timeout:
                busy += 1
    if busy:
        say(f"Kept {busy} of them, which a running command is using.")
    return freed


def remove_runs(runs: str | Iterable[str], *, home: PathLike | None = None) -> int:
    """Delete the named runs, with their weights. Returns the bytes freed.

    Where a run is both local and imported, its id names the local one and `imported/ID` the other.
    If a name is unknown or its run is training, nothing is deleted.
    """
    store = open_store(home)
    chosen = [store.copies(name)[0] for name in several(runs)]
    items = [item for run in chosen for item in _items(store, run)]
    try:
        with store.lock, _holding(item.lock for item in items):
            freed = _delete(items)
    except filelock.Timeout as error:
        raise UserError(
            f"The run {Path(error.lock_file).parent.name[:8]} is training, so nothing was removed. "
            "Stop it first."
        ) from None
    for folder in {item.path.parent for item in items}:
        with suppress(OSError):  # it stays if the user keeps something in it
            folder.rmdir()
    store.listing()
    return freed


def _items(store: Store, run: Indexed) -> Iterable[OwnFile]:
    if run.summary["imported"]:
        copies = store.copies(IMPORTED + run.summary["id"])
        evaluations = imported_evaluation_items(store.home, run.summary["id"])
        return [
            OwnFile(store.home / run.file, "results"),
            *(evaluations if copies == [run] else []),
        ]
    return run_items(RunFiles(store.home, Path(run.file).parent.name))


def _delete(items: Iterable[OwnFile]) -> int:
    freed = 0
    # A lock file goes last, because another process can take the lock once it is gone.
    for item in sorted(items, key=lambda item: item.path == item.lock):
        freed += item.size
        # Windows refuses to delete a held lock file, which goes when it is released.
        with suppress(*([PermissionError] if item.path == item.lock else [])):
            item.delete()
    return freed


@contextmanager
def _holding(locks: Iterable[Path | None]) -> Iterator[None]:
    """Hold these locks, or raise `filelock.Timeout` at once. One without a file has no holder."""
    with ExitStack() as stack:
        for path in {path for path in locks if path and path.exists()}:
            stack.enter_context(filelock.FileLock(path, timeout=0))
        yield


def _is_held(lock: Path) -> bool:
    try:
        with _holding([lock]):
            return False
    except filelock.Timeout:
        return True
