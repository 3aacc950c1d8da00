"""Find the audio that a stored run was scored on, without downloading anything."""

from collections.abc import Iterator
from contextlib import suppress

from escbench.data.corpus import open_corpus
from escbench.data.dataset import Corpus
from escbench.errors import UserError
from escbench.folders import Folders, PathLike
from escbench.models.card import Local
from escbench.registry.discovery import Registry
from escbench.results.layout import RunFiles
from escbench.results.run import Run


def copies_at_hand(
    run: Run, registry: Registry, folders: Folders, given: PathLike | None = None
) -> Iterator[Corpus]:
    """Datasets that may be the run's: the `given` one, or else those at its old path and name.

    The caller must compare them with the run's record, since they may have changed.
    """
    if given:
        yield open_corpus(given, registry, folders, to_train=False)
        return
    remembered = Local.beside(RunFiles(folders.home, run.id).result).dataset
    is_installed = is_at_hand(run.dataset.name, registry, folders)
    for place in filter(None, [remembered, run.dataset.name if is_installed else ""]):
        with suppress(UserError):
            yield open_corpus(place, registry, folders, to_train=False)


def is_at_hand(name: str, registry: Registry, folders: Folders) -> bool:
    """Whether a dataset plugin has this name, and has its audio in the folder of datasets."""
    if not (plugins := registry.named("dataset", name.partition("[")[0])):
        return False
    if not (recognise := plugins[0].traits["recognise"]):
        return True
    below = (each for depth in (1, 2, 3) for each in folders.data.glob("*/" * depth))
    return bool(recognise(folders.data) or any(map(recognise, below)))
