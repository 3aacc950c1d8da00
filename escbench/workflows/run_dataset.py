"""Find the audio that a stored run was scored on, without downloading anything."""

from collections.abc import Iterator

from escbench.data.corpus import open_corpus
from escbench.data.dataset import Corpus
from escbench.data.download import without_downloads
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
    name = run.dataset.name
    is_plugin = bool(registry.named("dataset", name.partition("[")[0]))
    for place in filter(None, [remembered, name if is_plugin else ""]):
        try:
            with without_downloads():
                corpus = open_corpus(place, registry, folders, to_train=False)
        except UserError:
            continue
        yield corpus
