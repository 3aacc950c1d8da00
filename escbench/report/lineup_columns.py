"""The columns that a table of chosen entries can have."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from escbench.errors import UserError
from escbench.report import wording
from escbench.report.bibtex import short_citation
from escbench.report.board import Contest
from escbench.report.competitor import Competitor
from escbench.report.lineup import Lineup
from escbench.results import metrics
from escbench.results.statistics import Comparison
from escbench.results.titles import named_roles, part_citation, part_title

NEED_A_BASELINE = ("difference", "difference-interval", "p")
_SYNONYMS = {"params": "parameters", "p-value": "p", "citation": "reference"}


@dataclass(frozen=True)
class ColumnKind:
    heading: str
    cells: Callable[[Lineup, Contest], Iterable[str]]  # one for each of the contest's competitors
    side: str = "r"
    merges: bool = False  # into one column for all datasets, where no row differs between them


def _each(text: Callable[[Competitor], str]) -> Callable[[Lineup, Contest], Iterable[str]]:
    return lambda _, contest: map(text, contest.competitors)


def _compared(text: Callable[[Comparison], str]) -> Callable[[Lineup, Contest], Iterable[str]]:
    def cells(lineup: Lineup, contest: Contest) -> Iterable[str]:
        found = map(lineup.comparisons.get, contest.competitors)
        return (text(each) if each else "" for each in found)

    return cells


def _score(metric: str, competitor: Competitor) -> str:
    return wording.figure(competitor.entry.score(metric))


def _costs(name: str, _: Lineup, contest: Contest) -> list[str]:
    return wording.costs([getattr(each.entry, name) for each in contest.competitors])


def _latencies(lineup: Lineup, contest: Contest) -> list[str]:
    hardware = latency_hardware(lineup)
    return [wording.milliseconds(each.latency_ms(hardware)) for each in contest.competitors]


def latency_hardware(lineup: Lineup) -> str:
    """The one on which most entries were timed, since timings on others do not compare."""
    timed = sorted(name for _, each in lineup.results for name in each.latencies)
    return max(timed, key=timed.count, default="")


def recipe_name(competitor: Competitor) -> str:
    run = competitor.entry.runs[0]
    if not (recipe := run.settings.recipe):
        return "none"
    return recipe.label.replace(recipe.name, part_title(run, "recipe"), 1)


def _reference(competitor: Competitor) -> str:
    run = competitor.entry.runs[0]
    roles = named_roles(run)
    return "; ".join(
        f"{part_title(run, role)}: " * (len(roles) > 1) + short_citation(citation)
        for role in roles
        if (citation := part_citation(run, role))
    )


KINDS = {
    **{m.name: ColumnKind(m.heading, _each(partial(_score, m.name))) for m in metrics.every()},
    "interval": ColumnKind("95% interval", _each(lambda e: wording.interval(e.estimate.interval))),
    "difference": ColumnKind("Difference", _compared(lambda c: wording.points(c.difference))),
    "difference-interval": ColumnKind(
        "95% interval", _compared(lambda c: " to ".join(map(wording.points, c.interval)))
    ),
    "p": ColumnKind("p", _compared(lambda c: wording.p_figure(c.p_value))),
    "parameters": ColumnKind("Params", partial(_costs, "parameters"), merges=True),
    "macs": ColumnKind("MACs", partial(_costs, "macs"), merges=True),
    "latency": ColumnKind("Latency", _latencies),
    "recipe": ColumnKind("Recipe", _each(recipe_name), "l", merges=True),
    "epochs": ColumnKind(
        "Epochs", _each(lambda e: str(e.entry.settings.epochs or wording.MISSING)), merges=True
    ),
    "seeds": ColumnKind("Seeds", _each(lambda e: str(len(e.entry.runs))), merges=True),
    "reference": ColumnKind("Reference", _each(_reference), "l", merges=True),
}


def column_names(texts: Iterable[str]) -> list[str]:
    """The keys of `KINDS` that these name. Each text may list several, with commas between."""
    words = (word.strip().lower().replace("_", "-") for text in texts for word in text.split(","))
    names = list(dict.fromkeys(_SYNONYMS.get(word, word) for word in words if word))
    if unknown := [name for name in names if name not in KINDS]:
        raise UserError(f"There is no column {unknown[0]!r}. Choose among {', '.join(KINDS)}.")
    return names


def shown_columns(lineup: Lineup, contest: Contest, asked: Sequence[str]) -> list[str]:
    """The score is always among them, with balanced accuracy where classes are unbalanced."""
    names = list(asked) or _default_columns(lineup)
    first = [contest.metric.name] * (contest.metric.name not in names)
    return list(dict.fromkeys([*first, *names, *(each.name for each in contest.further_metrics)]))


def _default_columns(lineup: Lineup) -> list[str]:
    """Fewer for several datasets, so that they fit on a page."""
    names = ["interval", *["difference"] * bool(lineup.baseline), "parameters"]
    if len(lineup.contests) == 1:
        names.append("macs")
    for name in ("recipe", "epochs", "seeds"):
        if any(len(set(KINDS[name].cells(lineup, each))) > 1 for each in lineup.contests):
            names.append(name)
    return names
