"""The ablations, studies and audits that the results on a board already hold. Nothing trains."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from escbench.errors import UserError
from escbench.execution.planner import choose_parts
from escbench.execution.request import Request
from escbench.registry.discovery import Registry
from escbench.report.board import Contest
from escbench.report.competitor import closeness
from escbench.report.declarations import Declarations
from escbench.report.leaderboard import Report
from escbench.results.entries import Entry
from escbench.results.settings import Settings
from escbench.studies.ablations import ablations
from escbench.studies.declaration import Study
from escbench.studies.findings import Findings
from escbench.studies.leakage import FAIR, PROTOCOLS, Audit
from escbench.terminal import say
from escbench.workflows.study import build_study, row_request


def site_reports(
    contests: Sequence[Contest], declared: Declarations, registry: Registry
) -> Iterator[Report]:
    for contest in contests:
        if document := ablations(contest, declared):
            yield Report("Ablations", f"ablations/{contest.id}.html", contest, document)
        if contest.protocol == FAIR:
            yield from _studies(contest, declared, registry)
            yield from _audits(contest, contests)


def _studies(contest: Contest, declared: Declarations, registry: Registry) -> Iterator[Report]:
    titles = {name: each.title for name, each in declared.datasets.items()}
    for component in registry.components("study"):
        try:
            choice = registry.choose("study", component.name)
            study = build_study(choice, contest.dataset)
        except UserError as error:
            say(f"{error} The board leaves that study out.")
            continue
        entries = _rows_that_ran(study, contest, registry)
        if len(entries) > 1 and not study.conditions:  # a board holds clean scores only
            page = f"studies/{component.name}-{contest.id}.html"
            findings = Findings(
                choice, study.among(entries), entries, titles, [], Path(page), contest.metric.name
            )
            document = findings.document()
            missing = [row.label for row in study.rows if row.label not in entries]
            lead = document.lead + f" Not run here: {', '.join(missing)}." * bool(missing)
            yield Report(
                f"Study: {component.name}", page, contest, replace(document, lead=lead, pictures=())
            )


def _rows_that_ran(study: Study, contest: Contest, registry: Registry) -> dict[str, Entry]:
    """Under the recipe and epochs that the most rows share. The baseline must be among them."""
    models = {(row.model or study.model).partition("[")[0] for row in study.rows}
    competitors = [each for each in contest.rankable if each.entry.settings.model.name in models]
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
            yield Report(
                f"Leakage audit of {entry.about.title}", f"audits/{entry.id}.html", fair, document
            )
