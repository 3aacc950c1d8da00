"""The ablations, studies, noise curves and audits that a board's results hold. Nothing trains."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from escbench.errors import UserError
from escbench.execution.planner import choose_parts
from escbench.execution.request import Request
from escbench.registry.discovery import Registry
from escbench.report.board import Contest
from escbench.report.competitor import Competitor, closeness
from escbench.report.declarations import Declarations
from escbench.report.document import Listing
from escbench.report.figures import scores
from escbench.report.figures.picture import Picture
from escbench.report.leaderboard import Report
from escbench.results.entries import Entry
from escbench.results.evaluated_entry import Evaluation
from escbench.results.evaluation import CLEAN, RunEvaluation
from escbench.results.settings import Settings
from escbench.results.titles import name_with_options
from escbench.studies.ablations import ablations
from escbench.studies.conditions import Evaluated, evaluated, under_conditions
from escbench.studies.declaration import Study
from escbench.studies.findings import Findings
from escbench.studies.leakage import FAIR, PROTOCOLS, Audit
from escbench.studies.robustness import Robustness
from escbench.terminal import say
from escbench.workflows.study import build_study, row_request


def site_reports(
    contests: Sequence[Contest],
    evaluations: Sequence[RunEvaluation],
    declared: Declarations,
    registry: Registry,
) -> Iterator[Report]:
    for contest in contests:
        if document := ablations(contest, declared):
            yield Report("Ablations", f"ablations/{contest.id}.html", contest, document)
        if scored := evaluated(contest, evaluations):
            document = under_conditions(contest, scored)
            yield Report(
                "Noise and other conditions", f"conditions/{contest.id}.html", contest, document
            )
        if contest.protocol == FAIR:
            yield from _studies(contest, scored, declared, registry)
            yield from _audits(contest, contests)


def _studies(
    contest: Contest, scored: Evaluated, declared: Declarations, registry: Registry
) -> Iterator[Report]:
    titles = {name: each.title for name, each in declared.datasets.items()}
    for component in registry.components("study"):
        try:
            choice = registry.choose("study", component.name)
            whole = build_study(choice, contest.dataset)
            eligible = _eligible(whole, contest, scored, registry)
        except UserError as error:
            say(f"{error} The board leaves that study out.")
            continue
        if len(entries := _rows_that_ran(whole, eligible, registry)) < 2:
            continue
        study, metric = whole.among(entries), contest.metric.name
        exhibits: list[Listing | Picture] = [
            picture.of_row(label)
            for label in study.drawn
            for picture in scores.of_entry(entries[label]).values()
        ]
        robustness = None
        if study.conditions:
            by_entry = {each.entry: found for each, found in eligible.items()}
            by_row = {label: by_entry[entry] for label, entry in entries.items()}
            robustness = Robustness.of(study, by_row, metric)
            exhibits += robustness.exhibits()
        page = f"studies/{component.name}-{contest.id}.html"
        findings = Findings(
            choice, study, entries, titles, exhibits, Path(page), metric, robustness
        )
        document = findings.document()
        if missing := [row.label for row in whole.rows if row.label not in entries]:
            document = replace(
                document, lead=f"{document.lead} Not run here: {'; '.join(missing)}."
            )
        title = f"Study: {component.traits['title'] or component.name}"
        yield Report(title, page, contest, document)


def _eligible(
    study: Study, contest: Contest, scored: Evaluated, registry: Registry
) -> dict[Competitor, list[Evaluation]]:
    """The entries that could be rows, each with its scores under the study's conditions.

    The clean score comes first, and all seeds must have them all.
    """
    if not study.conditions:
        return {each: [] for each in contest.rankable}
    labels = dict.fromkeys(
        [CLEAN, *(registry.choose("condition", t).label for t in study.conditions)]
    )
    return {
        each: [found[label] for label in labels]
        for each, found in scored.items()
        if each.rankable
        and found.keys() >= labels.keys()
        and found[CLEAN].seeds == each.entry.seeds
    }


def _rows_that_ran(
    study: Study, among: Iterable[Competitor], registry: Registry
) -> dict[str, Entry]:
    """Under the recipe and epochs that the most rows share. The baseline must be among them."""
    models = {(row.model or study.model).partition("[")[0] for row in study.rows}
    competitors = [each for each in among if each.entry.settings.model.name in models]
    by_labels: dict[Hashable, Entry] = {}
    for each in sorted(competitors, key=closeness, reverse=True):
        by_labels.setdefault(_labels(each.entry.settings), each.entry)

    def rows(recipe: str | None, epochs: int | None) -> dict[str, Entry]:
        found = {}
        for row in study.rows:
            try:
                request = row_request(row, Request(study.model, "", recipe=recipe), registry)
                pipeline, chosen = choose_parts(request, registry)
            except UserError:  # it names a plugin that is not installed, or refuses this recipe
                continue
            model, attention, features, *_ = (each.label for each in pipeline.choices)
            key = model, features, attention, chosen and chosen.label, chosen and epochs
            if key in by_labels:
                found[row.label] = by_labels[key]
        return found if study.reference in found else {}

    budgets = dict.fromkeys(
        (recipe, settings.epochs)
        for settings in (entry.settings for entry in by_labels.values())
        for recipe in (None, settings.recipe.label if settings.recipe else None)
    )
    return max((rows(*budget) for budget in budgets), key=len, default={})


def _labels(settings: Settings) -> Hashable:
    parts = settings.model, settings.features, settings.attention, settings.recipe
    return *(part and part.label for part in parts), settings.epochs


def _audits(fair: Contest, contests: Sequence[Contest]) -> Iterator[Report]:
    by_protocol = {
        contest.protocol: {_labels(e.entry.settings): e.entry for e in contest.competitors}
        for contest in contests
        if contest.dataset_code == fair.dataset_code
    }
    for labels, entry in by_protocol[FAIR].items():
        if all(labels in by_protocol.get(protocol, {}) for protocol in PROTOCOLS):
            entries = {protocol: by_protocol[protocol][labels] for protocol in PROTOCOLS}
            document = Audit(entries, metric=fair.metric.name).document()
            title = f"Leakage audit of {name_with_options(entry.runs[0])}"
            yield Report(title, f"audits/{entry.id}.html", fair, document)
