"""The leaderboard's pages: the front page, and those of each dataset, entry and report."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from escbench.report import charts, tables
from escbench.report.board import Contest, Ranking, grouped
from escbench.report.declarations import Declarations
from escbench.report.document import Document
from escbench.report.downloads import Download, downloads, front_downloads
from escbench.report.entry_page import entry_page
from escbench.report.front import front_table
from escbench.report.head_to_head import head_to_head
from escbench.report.papers import papers
from escbench.report.site import FRONT_PAGE, Site, write_site
from escbench.report.verdicts import verdict
from escbench.results import metrics


class Report(NamedTuple):
    """An ablation, a study or an audit, as a page of the site."""

    title: str  # in a list of its dataset's reports
    page: str
    contest: Contest
    document: Document


class Tab(NamedTuple):
    """One tab of a dataset's page."""

    key: str
    title: str
    rankings: list[Ranking]
    downloads: list[Download]


def write_leaderboard(
    contests: Sequence[Contest],
    declared: Declarations,
    out: Path,
    site: Site | None = None,
    reports: Sequence[Report] = (),
) -> Path:
    site = site or Site.of(contests)
    pages: dict[str, Callable[[], str]] = {}
    for contest in contests:
        for ranking in contest.rankings:
            for place in ranking.places:
                page = partial(entry_page, site, declared, contest, ranking, place)
                pages[place.competitor.page] = page
        own_reports = [each for each in reports if each.contest is contest]
        pages[contest.page] = partial(_contest_page, site, declared, contest, own_reports)
        if contest.head_to_head_page:
            pages[contest.head_to_head_page] = partial(_head_to_head_page, site, contest)
    for report in reports:
        pages[report.page] = partial(report.document.html, site)
    # Last, so that it never links to a page that is not there yet.
    pages[FRONT_PAGE] = partial(_front_page, site, declared, contests, reports)
    write_site(out, pages)
    return out / FRONT_PAGE


def _front_page(
    site: Site, declared: Declarations, contests: Sequence[Contest], reports: Sequence[Report]
) -> str:
    front, comparison = front_table(contests, declared), papers(contests, declared)
    records = list(tables.papers_records(comparison))
    return site.render(
        "front.html",
        root="",
        contests=contests,
        datasets=grouped(contests, lambda each: each.dataset_code),
        declared=declared,
        front=front,
        verdicts=[(each.contest, found) for each in front.columns if (found := verdict(each))],
        front_downloads=front_downloads(front) if contests else [],
        reports=reports,
        papers=comparison,
        papers_downloads=records
        and downloads("papers", [tables.papers_table(comparison)], records),
    )


def _contest_page(
    site: Site, declared: Declarations, contest: Contest, reports: Sequence[Report]
) -> str:
    name = contest.known_as or ""
    rows = declared.rows if contest.metric.name == metrics.DEFAULT else []
    humans = [row.percent[name] / 100 for row in rows if row.human and name in row.percent]
    groups = {ranking.title: [ranking] for ranking in contest.rankings}
    if contest.equal_training:
        groups["Equal training"] = contest.equal_training
    have_run = {each.entry.settings.model.name for each in contest.competitors}
    return site.render(
        "dataset.html",
        contest=contest,
        views=[
            _view(contest, title, groups[title])
            for title in sorted(groups, key=lambda title: title == "Not ranked")
        ],
        leaders_axis=charts.leaders_axis,
        human=max(humans, default=None),
        citation=declared.datasets[name].citation if name else "",
        scatters=charts.scatters(contest.rankable, contest.hardware, humans),
        not_run=[
            declared.part("model", name).title or name
            for name in declared.models
            if name not in have_run
        ],
        reports=reports,
    )


def _view(contest: Contest, title: str, rankings: list[Ranking]) -> Tab:
    key = title.lower().replace(" ", "-")
    file = "-".join([*re.findall(r"\w+", contest.full_title.lower()), key])
    typeset = [tables.ranking_table(contest, each) for each in rankings]
    records = [record for each in rankings for record in tables.ranking_records(contest, each)]
    return Tab(key, title, rankings, downloads(file, typeset, records))


def _head_to_head_page(site: Site, contest: Contest) -> str:
    return site.render("head-to-head.html", contest=contest, data=head_to_head(contest))
