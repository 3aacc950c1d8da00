"""A lineup as a table for print, and as records for a spreadsheet."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from escbench.report import wording
from escbench.report.board import Contest, Place
from escbench.report.competitor import Competitor
from escbench.report.formats import Table, TableRow
from escbench.report.lineup import Lineup, Method
from escbench.report.lineup_columns import KINDS, latency_hardware, recipe_name, shown_columns
from escbench.report.tables import Fields, place_record
from escbench.results import metrics
from escbench.results.statistics import ALPHA
from escbench.results.titles import named_options


class _Column(NamedTuple):
    name: str
    contest: Contest | None  # None where it holds for all
    texts: dict[Method, str]


def lineup_table(lineup: Lineup, asked: Sequence[str] = ()) -> Table:
    """`asked` names the columns. What they leave out of an entry's training is said in a note."""
    columns = _columns(lineup, asked)
    shown = {column.name for column in columns}
    remarks, notes = _notes(lineup, shown)
    several = len(lineup.contests) > 1
    return Table(
        _caption(lineup, shown),
        [("Method", "l"), *((KINDS[c.name].heading, KINDS[c.name].side) for c in columns)],
        [_row(lineup, method, columns, notes[method]) for method in lineup.methods],
        groups=["", *(c.contest.full_title if c.contest and several else "" for c in columns)],
        remarks=remarks,
        raised_notes=True,
    )


def _columns(lineup: Lineup, asked: Sequence[str]) -> list[_Column]:
    columns = []
    for contest in lineup.contests:
        for name in shown_columns(lineup, contest, asked):
            cells = dict(zip(contest.competitors, KINDS[name].cells(lineup, contest), strict=True))
            texts = {m: cells[m.results[contest]] for m in lineup.methods if contest in m.results}
            columns.append(_Column(name, contest, texts))
    if len(lineup.contests) == 1:
        return columns
    for name in dict.fromkeys(each.name for each in columns if KINDS[each.name].merges):
        cells_of_all = {
            cell for each in columns if each.name == name for cell in each.texts.items()
        }
        if len(cells_of_all) == len(lineup.methods):
            others = [each for each in columns if each.name != name]
            columns = [*others, _Column(name, None, dict(cells_of_all))]
    return columns


def _row(lineup: Lineup, method: Method, columns: list[_Column], notes: list[str]) -> TableRow:
    bold, starred = set(), set()
    for index, (name, contest, _) in enumerate(columns, 1):
        if contest and contest in method.results and name in metrics.names():
            competitor = method.results[contest]
            if lineup.is_best(contest, competitor, name):
                bold.add(index)
            comparison = lineup.comparisons.get(competitor)
            if comparison and comparison.significant and comparison.metric == name:
                starred.add(index)
    cells = [method.name, *(column.texts.get(method, wording.MISSING) for column in columns)]
    return TableRow(cells, notes, bold, starred)


def _caption(lineup: Lineup, shown: set[str]) -> str:
    places = "; ".join(f"{c.title} ({c.folds}, {c.protocol} protocol)" for c in lineup.contests)
    metric = lineup.contests[0].metric
    sentences = [f"{metric.heading} in percent on {places}."]
    if "interval" in shown:
        sentences.append("Intervals cover the test recordings and, given several, the seeds.")
    if best := [e for c, e in lineup.results if lineup.is_best(c, e, metric.name)]:
        starts = {each.pretrained for _, each in lineup.results}
        kinds = " and of the ".join(
            name
            for pretrained, name in [(False, "models from scratch"), (True, "pretrained models")]
            if any(each.pretrained == pretrained for each in best)
        )
        sentences.append(f"The best{f' of the {kinds}' * (len(starts) > 1)} is in bold.")
    if lineup.baseline and (count := len(lineup.comparisons)):
        sentences.append(
            f"The baseline is {lineup.baseline.name}. A star marks a score that differs from it at "
            f"p < {ALPHA}, paired by recording, with Holm's correction for "
            f"{wording.plural(count, 'comparison')}."
        )
    if "difference-interval" in shown:
        sentences.append("A difference's interval is not corrected.")
    if "latency" in shown and (hardware := latency_hardware(lineup)):
        sentences.append(f"Latency on {hardware}.")
    return " ".join(sentences)


def _notes(lineup: Lineup, shown: set[str]) -> tuple[list[str], dict[Method, list[str]]]:
    """Each fact is said once: of all entries, of a dataset, of a row, or else of one entry."""
    unsaid = {
        each: list(_facts(lineup, method, contest, shown))
        for method in lineup.methods
        for contest, each in method.results.items()
    }

    def take_shared(competitors: Sequence[Competitor]) -> list[str]:
        shared = wording.common(unsaid[each] for each in competitors)
        for each in competitors:
            unsaid[each] = [fact for fact in unsaid[each] if fact not in shared]
        return shared

    scopes = {"All rows": list(unsaid)} | {c.full_title: c.competitors for c in lineup.contests}
    remarks = [
        f"{scope}: {'; '.join(facts)}."
        for scope, competitors in scopes.items()
        if (facts := take_shared(competitors))
    ]
    notes = {}
    for method in lineup.methods:
        options = [f"with {each}" for each in named_options(method.run) if each not in method.name]
        notes[method] = options + take_shared(list(method.results.values()))
        for contest, each in method.results.items():
            notes[method] += (f"{contest.full_title}: {fact}" for fact in unsaid[each])
    return remarks, notes


def _facts(lineup: Lineup, method: Method, contest: Contest, shown: set[str]) -> Iterator[str]:
    """All that must be said beside one score, and that no column or heading says."""
    competitor = method.results[contest]
    entry, settings = competitor.entry, competitor.entry.settings
    if settings.recipe:
        if "recipe" not in shown:
            yield f"{recipe_name(competitor)} recipe"
        if "epochs" not in shown and not entry.shortened:
            yield competitor.budget
        if len({e.entry.settings.precision for _, e in lineup.results if e.training}) > 1:
            yield f"trained in {settings.precision}"
    if "latency" in shown:
        yield from competitor.latency_notes(latency_hardware(lineup))
    if "seeds" not in shown and len(entry.runs) > 1:
        yield f"mean of {len(entry.runs)} seeds"
    if competitor.pretrained:
        yield f"pretrained on {entry.about.pretraining}"
    yield from (note for note in competitor.caveats if note != entry.dataset.edition_note)
    if lineup.baseline not in (None, method) and competitor not in lineup.comparisons:
        yield "not tested, since the baseline has not scored the same clips"


def lineup_records(lineup: Lineup) -> Iterator[Fields]:
    """One for each entry, with every figure."""
    for method in lineup.methods:
        for contest, each in method.results.items():
            record, found = place_record(contest, "", Place(each)), lineup.comparisons.get(each)
            yield {
                "name": method.name,
                **{key: value for key, value in record.items() if not key.startswith("rank")},
                "best": lineup.is_best(contest, each, each.metric),
                "baseline": lineup.baseline and lineup.baseline.name,
                "difference": found and round(found.difference, 6),
                "difference_low": found and round(found.interval[0], 6),
                "difference_high": found and round(found.interval[1], 6),
                "p_value": found and found.p_value,
                "significant": found and found.significant,
            }
