"""Read result files, which may be damaged or come from anyone. They are only parsed as JSON."""

import codecs
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pydantic
import pydantic_core

from escbench.errors import UserError
from escbench.results import format_1
from escbench.results.dataset_record import DatasetRecord
from escbench.results.evaluation import EvaluatedFold
from escbench.results.fold import Fold
from escbench.results.record import index_into
from escbench.results.run import FORMAT, Run

ROUNDING = 1e-6  # allows for a mean taken in float32

_UPGRADES: dict[int, Callable[[dict[str, Any]], Run]]
_UPGRADES = {1: format_1.upgrade, FORMAT: Run.model_validate}


def read_run(path: Path, check: Callable[[Run], None] = lambda run: None) -> Run:
    """The run in a file of any format. A `UserError` says what is wrong, without naming the file.

    `check` runs before the scores and the checksum are tested, since its errors are more specific.
    """
    content = read_json(path)
    run = _parsed(content)
    check(run)
    for fold in run.folds:
        check_accuracy(fold, run.dataset.labels)
    if content["format"] > 1:
        if content.get("checksum") != run.checksum:
            raise UserError("it does not fit its checksum: a prediction or an option was changed")
        if not _agree(content.get("accuracy"), run.accuracy):
            raise UserError("its accuracy is not that of its predictions: the score was edited")
    return run


def read_fold(path: Path, dataset: DatasetRecord) -> Fold | None:
    """A finished fold of a local run, unless its file is absent or damaged."""
    try:
        content = read_json(path)
        fold = Fold.model_validate(content)
        if not index_into(fold.clips, dataset.clips):
            return None
        check_accuracy(fold, dataset.labels)
    except (UserError, pydantic.ValidationError):
        return None
    return fold if content.get("checksum", fold.checksum) == fold.checksum else None


def share_datasets(runs: Iterable[Run]) -> list[Run]:
    """The runs, with one copy in memory of each dataset's list of clips."""
    seen: dict[tuple[str, str], DatasetRecord] = {}
    shared = []
    for run in runs:
        first = seen.setdefault((run.dataset.name, run.dataset.audio), run.dataset)
        shared.append(run.model_copy(update={"dataset": first}) if first == run.dataset else run)
    return shared


def read_json(path: Path) -> Any:
    try:
        text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
        return pydantic_core.from_json(text, allow_inf_nan=False)
    except OSError as error:
        raise UserError(f"it cannot be read ({error.strerror})") from None
    except ValueError as error:
        raise UserError(f"it is not JSON in UTF-8, or is cut short ({error})") from None


def _parsed(content: Any) -> Run:
    version = content.get("format") if isinstance(content, dict) else None
    if not isinstance(version, int) or version < 1:
        raise UserError("it is not a result file; `escbench export` writes those")
    if version > FORMAT:
        raise UserError(
            f"it has the newer format version {version}, and this escbench reads up to version "
            f"{FORMAT}; upgrade escbench"
        )
    try:
        return _UPGRADES[version](content | {"imported": False})
    except pydantic.ValidationError as error:
        raise UserError(first_fault(error)) from None
    except (KeyError, TypeError, AttributeError):  # an upgrade met something of another shape
        raise UserError(f"it lacks the settings or the dataset of format {version}") from None


def first_fault(error: pydantic.ValidationError) -> str:
    """The first of its errors, as `field: cause`."""
    first = error.errors(include_url=False, include_input=False)[0]
    place = ".".join(repr(each).strip("'") for each in first["loc"])
    cause = first["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause


def check_accuracy(fold: Fold | EvaluatedFold, labels: Sequence[int]) -> None:
    """Raise unless the stated accuracy is that of the predictions. `labels` has every clip's."""
    accuracy = fold.correct(labels) / len(fold.clips) if fold.clips else None
    if not _agree(fold.accuracy, accuracy):
        raise UserError(
            f"fold {fold.fold} states an accuracy of {fold.accuracy or 0:.4%}, but its predictions "
            f"score {accuracy or 0:.4%}: the score or a prediction was edited"
        )


def _agree(stated: object, computed: float | None) -> bool:
    if isinstance(stated, int | float) and computed is not None:
        return computed - ROUNDING <= stated <= computed + ROUNDING
    return stated is computed
