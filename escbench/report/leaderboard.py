"""The leaderboard's pages: the board itself, and one for each entry."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from escbench.report import charts
from escbench.report.board import Competitor, Contest, Declarations, Place, Ranking, hardware
from escbench.report.html import render
from escbench.report.papers import papers
from escbench.report.site import write_site
from escbench.results import metrics


def write_leaderboard(contests: Sequence[Contest], declared: Declarations, out: Path) -> Path:
    pages = {
        place.competitor.page: partial(_entry_page, contest, ranking, place)
        for contest in contests
        for ranking in contest.rankings
        for place in ranking.places
    }
    # Last, so that it never links to a page that is not there yet.
    pages["index.html"] = partial(_board_page, contests, declared)
    write_site(out, pages, sweep="entries/*.html")
    return out / "index.html"


def _board_page(contests: Sequence[Contest], declared: Declarations) -> str:
    return render(
        "board.html",
        sections=[_section(contest, declared) for contest in contests],
        entries=[competitor.entry for contest in contests for competitor in contest.competitors],
        papers=papers(contests, declared),
    )


def _section(contest: Contest, declared: Declarations) -> dict[str, object]:
    name = contest.known_as or ""
    rows = declared.rows if contest.metric.name == metrics.DEFAULT else []
    humans = [row.percent[name] / 100 for row in rows if row.human and name in row.percent]

    def axis(competitors: Sequence[Competitor], steps: int) -> charts.Axis:
        bounds = (bound for each in competitors for bound in each.estimate.interval)
        return charts.Axis.linear([*bounds, *humans], least_span=0.1, steps=steps)

    views = {ranking.title: [ranking] for ranking in contest.rankings}
    if contest.equal_training:
        views["Equal training"] = contest.equal_training
    ranked = contest.rankable
    have_run = {each.entry.settings.model.name for each in contest.competitors}
    return {
        "contest": contest,
        "views": sorted(views.items(), key=lambda view: view[0] == "Not ranked"),
        "axis": axis(contest.competitors, 6),
        "human": max(humans, default=None),
        "citation": declared.datasets[name].citation if name else "",
        "scatters": charts.scatters(
            ranked, contest.hardware, axis(ranked, 9 if len(ranked) > 3 else 5)
        )
        if ranked
        else [],
        "not_run": [model for model in declared.models if model not in have_run],
    }


def _entry_page(contest: Contest, ranking: Ranking, place: Place) -> str:
    entry = place.competitor.entry
    quantities = ("accuracy", "loss") if entry.curve else ()
    return render(
        "entry.html",
        contest=contest,
        ranking=ranking,
        place=place,
        confusion_cells=charts.confusion_cells,
        curves={name: charts.CurveChart.of(entry.curve, name) for name in quantities},
        hardware=hardware,
    )
