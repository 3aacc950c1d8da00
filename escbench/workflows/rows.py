"""Results as lists of flat dictionaries, which `pandas.DataFrame` takes as they are."""

from collections.abc import Iterable
from typing import Any

from escbench.folders import PathLike
from escbench.results.fold import Fold
from escbench.results.run import Run
from escbench.workflows.runs import open_store

Row = dict[str, Any]
Selection = str | Run | Iterable[str | Run]


def prediction_rows(runs: Selection, *, home: PathLike | None = None) -> list[Row]:
    """One row for each scored clip of each run, with each class's probability as `p(class)`.

    A model name or an entry's id selects all of its seeds.
    """
    rows = []
    for run in _selected(runs, home):
        dataset = run.dataset
        columns = [f"p({name})" for name in dataset.classes]
        for fold in run.folds:
            place, stored = _place(run, fold), fold.probabilities
            probabilities = stored.tolist() if stored is not None else [[]] * len(fold.clips)
            answers = zip(fold.clips, fold.predicted, fold.confidence, probabilities, strict=True)
            rows += [
                {
                    **place,
                    "clip": dataset.clips[clip],
                    "recording": dataset.groups[clip],
                    "label": dataset.classes[dataset.labels[clip]],
                    "predicted": dataset.classes[predicted],
                    "correct": predicted == dataset.labels[clip],
                    "probability": confidence,
                    **dict(zip(columns, by_class, strict=False)),
                }
                for clip, predicted, confidence, by_class in answers
            ]
    return rows


def option_rows(runs: Selection | None = None, *, home: PathLike | None = None) -> list[Row]:
    """One row for each fold of each run, by default of every stored one, with its accuracy.

    Each option has a column such as `recipe.lr`, with its own type. A tuned fold shows its choice.
    """
    return [
        {
            **_place(run, fold),
            "protocol": run.settings.protocol,
            "epochs": run.settings.epochs,
            "clips": len(fold.clips),
            "accuracy": fold.accuracy,
            "caveats": ", ".join(run.caveats),
            **_options(run),
            **(fold.tuning.chosen if fold.tuning else {}),
        }
        for run in (open_store(home).runs() if runs is None else _selected(runs, home))
        for fold in run.folds
    ]


def trial_rows(runs: Selection, *, home: PathLike | None = None) -> list[Row]:
    """One row for each trial of each tuned fold. Its scores are those of validation clips."""
    return [
        {
            **_place(run, fold),
            "trial": trial.number,
            **trial.options,
            "state": trial.state,
            "chosen": trial.options == fold.tuning.chosen,
            "validation_accuracy": trial.accuracy,
            "validation_loss": trial.loss,
            "seconds": trial.seconds,
            "error": trial.error,
        }
        for run in _selected(runs, home)
        for fold in run.folds
        if fold.tuning
        for trial in fold.tuning.trials
    ]


def _selected(runs: Selection, home: PathLike | None) -> list[Run]:
    store, found = open_store(home), []
    for each in [runs] if isinstance(runs, str | Run) else runs:
        found += [each] if isinstance(each, Run) else store.find_seeds(each)
    return found


def _place(run: Run, fold: Fold) -> Row:
    return {
        "run": run.id,
        "entry": run.entry,
        "title": run.about.title,
        "dataset": run.dataset.name,
        "seed": run.seed,
        "fold": fold.fold,
    }


def _options(run: Run) -> Row:
    row: Row = {}
    for role, part in run.settings.parts.items():
        row |= {role: part.name} | {f"{role}.{key}": value for key, value in part.options.items()}
    return row
