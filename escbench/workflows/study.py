"""Run one experiment of a paper, and report it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Unpack

import torch

from escbench.arguments import OneOrMore, several
from escbench.errors import UserError, describe
from escbench.evaluation.conditions import Corruption
from escbench.execution.planned import Planned
from escbench.execution.planner import choose_parts
from escbench.execution.request import Request
from escbench.execution.runner import Runner
from escbench.folders import PathLike
from escbench.registry.choice import Choice
from escbench.registry.discovery import Registry
from escbench.registry.names import parse, spell
from escbench.report.document import Listing
from escbench.report.figures.picture import Picture
from escbench.results import metrics
from escbench.results.dataset_record import DatasetRecord
from escbench.results.entries import Entry
from escbench.results.evaluation import CLEAN
from escbench.studies.declaration import Row, Study
from escbench.studies.findings import Findings
from escbench.studies.robustness import Robustness
from escbench.training.examples import Examples
from escbench.workflows.evaluate import evaluate_entries
from escbench.workflows.experiment import report_path, seeded, train_entries
from escbench.workflows.figures import pictures_of
from escbench.workflows.setup import Setup, make_runner

SEEDS = (0, 1, 2)  # with one, a verdict would ignore the noise of training


def run_study(
    name: str,
    dataset: PathLike,
    *,
    recipe: str | None = None,
    epochs: int | None = None,
    folds: OneOrMore[int] | None = None,
    seeds: OneOrMore[int] = SEEDS,
    metric: str = metrics.DEFAULT,
    out: PathLike | None = None,
    **setup: Unpack[Setup],
) -> Findings:
    """Train what is missing of a study's rows, all at one budget, and write its HTML report.

    `out` is that file or its folder; by default the folder `reports` among the results.
    """
    metrics.get(metric)  # a wrong name is refused before anything trains
    runner = make_runner(**setup)
    choice, study, variants = _prepare(runner, name, dataset, recipe, epochs, folds)
    entries = train_entries(runner, variants, several(seeds))
    dataset_name = entries[study.reference].dataset.name
    exhibits = list(_exhibits(study, variants[study.reference], entries, runner))
    if robustness := _robustness(study, entries, dataset, metric, runner):
        exhibits += robustness.exhibits()
    findings = Findings(
        choice=choice,
        study=study,
        entries=entries,
        titles={each.name: each.traits["title"] for each in runner.registry.components("dataset")},
        exhibits=exhibits,
        report=report_path(out or runner.folders.home / "reports", choice.label, dataset_name),
        metric=metric,
        robustness=robustness,
    )
    findings.document().write(findings.report)
    return findings


def plan_study(
    name: str,
    dataset: PathLike,
    *,
    recipe: str | None = None,
    epochs: int | None = None,
    folds: OneOrMore[int] | None = None,
    seeds: OneOrMore[int] = SEEDS,
    **setup: Unpack[Setup],
) -> list[Planned]:
    """The runs that `run_study` would train or reuse, given the same arguments."""
    runner = make_runner(**setup)
    *_, variants = _prepare(runner, name, dataset, recipe, epochs, folds)
    return list({run.id: run for run in runner.plan(seeded(variants, several(seeds)))}.values())


def _prepare(
    runner: Runner,
    name: str,
    dataset: PathLike,
    recipe: str | None,
    epochs: int | None,
    folds: OneOrMore[int] | None,
) -> tuple[Choice, Study, dict[str, Request]]:
    """The study, and a request for each of its rows. Any mistake shows before training."""
    registry, choice = runner.registry, runner.registry.choose("study", name)
    study = build_study(choice, runner.planner.corpus(os.fspath(dataset)).record)
    for text in study.conditions:
        Corruption(registry.choose("condition", text))
    chosen = None if folds is None else tuple(several(folds))
    common = Request(study.model, os.fspath(dataset), recipe=recipe, epochs=epochs, folds=chosen)
    return choice, study, {row.label: row_request(row, common, registry) for row in study.rows}


@contextmanager
def _blamed(plugin: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise UserError(f"{plugin} failed: {describe(error)}") from error


def build_study(choice: Choice, record: DatasetRecord) -> Study:
    with _blamed(f"The study {choice.name}"):
        study = choice.build(dataset=record.official_name)
    if not isinstance(study, Study):
        raise UserError(f"The study {choice.name} must return an escbench.Study.")
    return study


def row_request(row: Row, common: Request, registry: Registry) -> Request:
    model = row.model or common.model
    request = replace(common, model=model, features=row.features, attention=row.attention)
    if row.recipe is None:
        return request
    name, options = parse(row.recipe)
    if name != "paper" and "base" in registry.get("recipe", name).defaults:
        _, base = choose_parts(request, registry)
        return replace(request, recipe=spell(name, options | {"base": base and base.label}))
    if common.recipe:
        raise UserError(
            f"The row {row.label} sets its own recipe, so --recipe cannot apply to all rows. "
            "Leave it out."
        )
    return replace(request, recipe=row.recipe)


def _robustness(
    study: Study, entries: Mapping[str, Entry], dataset: PathLike, metric: str, runner: Runner
) -> Robustness | None:
    if not study.conditions:
        return None
    found = evaluate_entries(runner, [*entries.values()], [CLEAN, *study.conditions], dataset)
    count = len(found) // len(entries)
    by_row = {label: found[row * count :][:count] for row, label in enumerate(entries)}
    return Robustness.of(study, by_row, metric)


def _exhibits(
    study: Study, baseline: Request, entries: Mapping[str, Entry], runner: Runner
) -> Iterator[Listing | Picture]:
    if study.exhibits:
        train = _training_examples(baseline, runner)
        with _blamed("The study's exhibits"):
            yield from study.exhibits(train)
    corpus, plugins = partial(runner.planner.corpus, baseline.dataset), runner.registry.plugins
    for label in study.drawn:
        pictures = pictures_of(entries[label], corpus, plugins, runner.folders.home)
        yield from (each.of_row(label) for each in pictures.values())


def _training_examples(request: Request, runner: Runner) -> Examples:
    """The training examples of the run's first fold, from which a study draws its exhibits."""
    (run,) = runner.plan([request])
    return runner.job(run, run.folds[0]).examples(run.pipeline(), torch.device("cpu")).train
