"""Get a dataset, and check it."""

from collections.abc import Iterable

from escbench.data.check import DataCheck
from escbench.data.corpus import examine, open_corpus
from escbench.data.dataset import Corpus
from escbench.folders import Folders, PathLike
from escbench.registry.discovery import Plugin, Registry


def load_dataset(
    dataset: PathLike,
    *,
    data: PathLike | None = None,
    cache: PathLike | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
) -> Corpus:
    """A dataset exactly as `run` sees it, downloaded first if it is a known one and absent."""
    return open_corpus(dataset, Registry(plugins), Folders.resolve(data=data, cache=cache))


def check_data(
    dataset: PathLike,
    *,
    data: PathLike | None = None,
    cache: PathLike | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
) -> DataCheck:
    """Decode every clip, and report counts, formats, bad files, duplicates and leaks."""
    folders = Folders.resolve(data=data, cache=cache)
    _, report = examine(dataset, Registry(plugins), folders, thorough=True)
    return report
