"""The sentences above the front table: who leads, by how much, and whether by network or recipe."""

from typing import NamedTuple

from escbench.report import wording
from escbench.report.competitor import Competitor
from escbench.report.front import Cell, ContestColumns, Model
from escbench.results.statistics import compare


class Standing(NamedTuple):
    headline: str
    notes: list[str]  # what must be said beside the leader's score
    sentences: list[tuple[str, str]]  # each under a short heading


def verdict(columns: ContestColumns) -> Standing | None:
    """None where nothing ranks."""
    scratch, pretrained = columns.ranked(pretrained=False), columns.ranked(pretrained=True)
    if not (cells := scratch or pretrained):
        return None
    leader = cells[0].competitor
    sentences = [
        ("From scratch." if scratch else "Pretrained.", _lead(cells) + _higher(columns, leader)),
        ("Network or recipe?", _cause(columns, cells)),
        ("Pretrained.", _pretrained(pretrained[0].competitor) if scratch and pretrained else ""),
    ]
    if len(cells) == 1:
        headline = f"{leader.name} scores {_score(leader)}"
    elif cells[1].place.rank == 1:
        headline = f"{leader.name} shares the lead at {_score(leader)}"
    else:
        headline = f"{leader.name} leads with {_score(leader)}"
    notes = [wording.metric_score(leader.entry, each) for each in columns.contest.further_metrics]
    notes += (note for note in leader.caveats if note != leader.entry.dataset.edition_note)
    return Standing(headline, notes, [(title, text) for title, text in sentences if text])


def _score(competitor: Competitor) -> str:
    return wording.percent(competitor.estimate.score)


def _margin(a: Competitor, b: Competitor) -> str:
    found = compare(a.entry, b.entry, a.metric)
    return f"{wording.figure(abs(found.difference))} points, {wording.p_value(found.p_value)}"


def _beats(a: Competitor, b: Competitor) -> bool:
    found = compare(a.entry, b.entry, a.metric)
    return found.significant and found.difference > 0


def _lead(cells: list[Cell]) -> str:
    first = cells[0]
    leader = first.competitor
    under = f"Under the {leader.training}, it" if leader.training else "It"
    if len(cells) == 1:
        return f"{under} has no rival here yet."
    second = cells[1].competitor
    relation = "level with" if cells[1].place.rank == 1 else "ahead of"
    margin = f"{under} is {relation} {second.name} ({_margin(leader, second)})."
    comparisons = f" and for {len(cells) - 1} comparisons" * (len(cells) > 2)
    allowing = f"Allowing for the noise of training{comparisons}"
    worst = first.place.worst or 1
    place = "is still first" if worst == 1 else f"could be as low as {wording.ordinal(worst)}"
    return f"{margin} {allowing}, it {place} of {len(cells)}."


def _higher(columns: ContestColumns, leader: Competitor) -> str:
    """Rows are not chosen by score, so an entry that is no row may have scored more."""
    best = columns.contest.rankings[0].places[0].competitor
    if best.estimate.score <= leader.estimate.score or best is leader:
        return ""
    return f" Of all variants and recipes, the highest is {best.full_name}, at {_score(best)}."


def _cause(columns: ContestColumns, cells: list[Cell]) -> str:
    leader = cells[0].competitor
    if len(cells) < 2 or leader.pretrained or not leader.training:
        return ""
    if not columns.same_recipe:
        second = cells[1].competitor
        if second.training_key == leader.training_key:
            return f"{second.name} had the same recipe, so any real difference is the networks'."
        return f"Not known: {leader.name} and {second.name} were not trained alike."
    shared = f"the {columns.shared_training}"
    if not (same := columns.same_recipe.get(Model(leader.entry.about.title, False))):
        return f"Not known: {leader.name} has not run under {shared}, as the others have."

    network = same.competitor
    rival = next(e.competitor for e in columns.same_recipe.values() if e.competitor is not network)
    network_wins, recipe_helps = _beats(network, rival), _beats(leader, network)
    answer = {
        (True, True): "Both.",
        (True, False): "The network.",
        (False, True): "The recipe.",
        (False, False): "These results cannot tell.",
    }[network_wins, recipe_helps]
    side = "ahead of" if network.estimate.score > rival.estimate.score else "behind"
    side = "level with" if same.place.rank == 1 and side == "behind" else side
    place = f"{wording.ordinal(same.place.rank or 1)} of {len(columns.same_recipe)}"
    text = (
        f"{answer} When all train by {shared}, {leader.name} scores {_score(network)}: {place}, "
        f"{side} {rival.name} ({_margin(network, rival)})."
    )
    if network is leader:
        return text
    effect = "adds" if leader.estimate.score >= network.estimate.score else "costs"
    return f"{text} The {leader.recipe} recipe {effect} {_margin(leader, network)}."


def _pretrained(best: Competitor) -> str:
    return (
        f"{best.name} scores {_score(best)}, after pretraining on {best.entry.about.pretraining}. "
        "Such models are ranked apart, since their data may hold the test clips."
    )
