"""The clips that an entry gets wrong. The surest mistakes are where wrong labels turn up."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from escbench.data.audio import Cut
from escbench.data.dataset import WHOLE
from escbench.errors import UserError
from escbench.folders import Folders, PathLike
from escbench.registry.discovery import Plugin, Registry
from escbench.results.evaluated_entry import Evaluation
from escbench.results.mistakes import surest_mistakes
from escbench.results.run import Run
from escbench.terminal import say
from escbench.workflows.compare import Side, entry_of
from escbench.workflows.run_dataset import copies_at_hand


@dataclass(frozen=True)
class WrongClip:
    clip: str
    label: str
    predicted: str
    probability: float  # of that answer: the mean over seeds, with 0 for a seed that gave another
    seeds: int  # how many gave that answer
    file: str | None  # None if the dataset is not at hand
    start: float  # where the clip lies in its file, in seconds
    end: float | None


def wrong_clips(
    entry: Side,
    *,
    dataset: PathLike | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
    data: PathLike | None = None,
    home: PathLike | None = None,
    cache: PathLike | None = None,
) -> list[WrongClip]:
    """The test clips that any seed of an entry gets wrong, the surest mistake first.

    It needs only stored predictions. `dataset` says where the audio is, if it has moved.
    """
    chosen = entry_of(entry, home)
    if isinstance(chosen, Evaluation):
        raise UserError("Give the entry itself: wrong labels are looked for on clean audio.")
    record, found = chosen.dataset, []
    places = _places(chosen.runs[0], dataset, Registry(plugins), Folders.resolve(data, home, cache))
    for clip, predicted, probability, seeds in surest_mistakes(chosen):
        file, (start, end) = places.get(record.clips[clip], (None, WHOLE))
        found.append(
            WrongClip(
                clip=record.clips[clip],
                label=record.classes[record.labels[clip]],
                predicted=record.classes[predicted],
                probability=round(probability, 4),
                seeds=seeds,
                file=file,
                start=start,
                end=end,
            )
        )
    return found


def _places(
    run: Run, given: PathLike | None, registry: Registry, folders: Folders
) -> Mapping[str, tuple[str, Cut]]:
    """Each clip's file and cut, by its id, which stays when its label has been corrected."""
    for corpus in copies_at_hand(run, registry, folders, given):
        if not set(corpus.record.clips).isdisjoint(run.dataset.clips):
            cuts = corpus.cuts or [WHOLE] * len(corpus.paths)
            places = zip(map(str, corpus.paths), cuts, strict=True)
            return dict(zip(corpus.record.clips, places, strict=True))
    if given:
        raise UserError(f"{given} has none of the clips of {run.dataset.name}. Give that dataset.")
    say(f"To see the files, say where {run.dataset.name} is with --dataset or --data.")
    return {}
