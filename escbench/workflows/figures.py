"""The figures of a stored run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from escbench.arguments import several
from escbench.data.dataset import Corpus
from escbench.errors import UserError
from escbench.files import write_atomically
from escbench.folders import Folders, PathLike
from escbench.registry.discovery import Plugin, Registry
from escbench.report.figures import scores
from escbench.report.figures.picture import Format, Picture
from escbench.results.entries import Entry, group_entries
from escbench.results.run import Run
from escbench.results.store import Store
from escbench.terminal import say
from escbench.workflows import spectrograms
from escbench.workflows.run_dataset import copies_at_hand


def figures(
    run: str,
    *,
    out: PathLike,
    audio: Iterable[PathLike] | PathLike = (),
    dataset: PathLike | None = None,
    format: Format = "png",
    titles: bool = True,
    plugins: Plugin | Iterable[Plugin] = (),
    data: PathLike | None = None,
    home: PathLike | None = None,
    cache: PathLike | None = None,
) -> list[Path]:
    """Write a run's confusion matrix, accuracy by class, curves and spectrograms into `out`.

    The spectrograms are of the `audio` files, or else of test clips. `dataset` says where those
    are, if its name is not enough. Without `titles`, captions are printed and not drawn.
    """
    if format not in get_args(Format):
        raise UserError(f"There is no format {format!r}. Choose png, svg or pdf.")
    folders = Folders.resolve(data, home, cache)
    plugins = list(plugins) if isinstance(plugins, Iterator) else plugins  # it is read twice
    if not (entries := group_entries(Store(folders.home).find_seeds(run))):
        raise UserError(f"{run} was not scored, so it has no figures. Name a run that was tested.")
    entry = entries[0]
    files = several(audio)
    source = [Path(file).expanduser() for file in files] or partial(
        _corpus, entry.runs[0], dataset, plugins, folders
    )
    pictures = pictures_of(entry, source, plugins, folders.home, bool(files or dataset))
    identity = entry.id if len(entry.runs) > 1 else entry.runs[0].id
    paths = [Path(out).expanduser() / f"{identity[:8]}-{name}.{format}" for name in pictures]
    for path, picture in zip(paths, pictures.values(), strict=True):
        write_picture(picture, path, format, titles)
    return paths


def write_picture(picture: Picture, path: Path, format: Format, titled: bool) -> None:
    """A caption holds the score's caveats, so one that is not drawn is handed to the user."""
    write_atomically(path, picture.render(format, titled=titled))
    if not titled:
        say(f"Caption of {path.name}: {picture.caption}")


def pictures_of(
    entry: Entry,
    source: Sequence[Path] | Callable[[], Corpus],
    plugins: Plugin | Iterable[Plugin],
    home: Path,
    insist: bool = False,
) -> dict[str, Picture]:
    """Spectrograms need weights and audio. Without those they are left out, unless insisted on."""
    pictures = scores.of_entry(entry)
    try:
        model = spectrograms.trained_model(entry.runs[0], plugins, home)
        if callable(source):
            clips = spectrograms.sample_clips(entry.runs[0], source())
        else:
            clips = spectrograms.own_clips(source, model)
        pictures["spectrograms"] = spectrograms.picture(model, clips, scores.provenance(entry))
    except UserError as error:
        if insist:
            raise
        say(f"No spectrograms are drawn. {error}")
    return pictures


def _corpus(
    run: Run,
    given: PathLike | None,
    plugins: Plugin | Iterable[Plugin],
    folders: Folders,
) -> Corpus:
    for corpus in copies_at_hand(run, Registry(plugins), folders, given):
        if corpus.record.has_same_clips(run.dataset):
            return corpus
    differs = f"{given} differs in its clips, labels or folds from what this run scored. "
    cure = f"Say where {run.dataset.name} is with --dataset, or give audio files."
    raise UserError(differs * bool(given) + cure)
