"""Runs as other people may see them: in an exported file, a site, a table, a figure or a report."""

from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel

from escbench.results.dataset_record import DatasetRecord
from escbench.results.entries import Entry
from escbench.results.evaluation import RunEvaluation
from escbench.results.portable import portable_command, without_paths
from escbench.results.run import Run

Model = TypeVar("Model", bound=BaseModel)


def published_run(run: Run) -> Run:
    """The run with a token for each local path. Its ids and predictions stay."""
    about = run.about.model_copy(update={"command": portable_command(run.about.command)})
    folds = [
        fold.model_copy(update={"environment": _public(fold.environment)}) for fold in run.folds
    ]
    return run.model_copy(
        update={
            "settings": _public(run.settings),
            "about": _public(about),
            "dataset": _public_dataset(run.dataset),
            "folds": folds,
            "latencies": [_public(each) for each in run.latencies],
        }
    )


def published_evaluation(evaluation: RunEvaluation) -> RunEvaluation:
    condition, dataset = evaluation.condition, evaluation.dataset
    return evaluation.model_copy(
        update={
            "condition": condition and _public(condition),
            "dataset": dataset and _public_dataset(dataset),
        }
    )


def published_entry(entry: Entry) -> Entry:
    return replace(entry, runs=[published_run(run) for run in entry.runs])


def _public_dataset(dataset: DatasetRecord) -> DatasetRecord:
    names = {"name": dataset.name, "title": dataset.title}
    public = without_paths(names)
    return dataset if public == names else dataset.model_copy(update=public)


def _public(record: Model) -> Model:
    content = record.model_dump(mode="json")
    public = without_paths(content)
    return record if public == content else record.model_validate(public)
