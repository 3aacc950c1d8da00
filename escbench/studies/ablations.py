"""What changing one part of a model does: each variant or recipe against the model as published."""

from collections.abc import Iterator
from typing import NamedTuple

from escbench.report import wording
from escbench.report.board import Contest, grouped
from escbench.report.competitor import Competitor, closeness
from escbench.report.declarations import Declarations
from escbench.report.document import Document, Listing
from escbench.results.titles import named_roles, part_title
from escbench.studies import contrasts, describe


class Family(NamedTuple):
    """Entries that differ from the first in one respect, by their labels."""

    title: str
    members: dict[str, Competitor]

    @property
    def model(self) -> str:
        return part_title(next(iter(self.members.values())).entry.runs[0], "model")


def ablations(contest: Contest, declared: Declarations) -> Document | None:
    """None if no model has a variant, or a second recipe."""
    if not (families := list(_families(contest))):
        return None
    entries = [each.entry for family in families for each in family.members.values()]
    shared = describe.caveats(entries)
    listings, changes = [], []
    for family in families:
        baseline, *others = family.members
        by_label = {label: each.entry for label, each in family.members.items()}
        pairs = [(label, baseline) for label in others]
        found = contrasts.contrasts(by_label, pairs, contest.metric.name)
        listings.append(_listing(contest, family, found, shared))
        changes += [(found[pair], family.model, pair) for pair in pairs]
    clear = [each for each in changes if each[0].significant]
    tried = wording.plural(len(changes), "change")
    answer = f"Of {tried}, {len(clear) or 'none'} moved the score beyond noise."
    if clear:
        largest, model, (label, baseline) = max(clear, key=lambda each: abs(each[0].difference))
        points = wording.points(largest.difference)
        answer += f" The largest: {model} moves by {points} points from “{baseline}” to “{label}”."
    return Document(
        title=f"Ablations on {contest.full_title}",
        answer=answer,
        lead="Each table changes one thing about a model: its parts, or how it is trained.",
        caveats=shared,
        listings=listings,
        details=_glossary(contest, declared),
    )


def _families(contest: Contest) -> Iterator[Family]:
    variants = set(contest.variants)
    for model in grouped(contest.rankable, lambda each: each.model_key):
        model.sort(key=closeness, reverse=True)
        for alike in grouped(model, lambda each: each.training_key):
            if len(alike) > 1 and variants.intersection(alike):
                first = alike[0]
                title = f"Variants of {part_title(first.entry.runs[0], 'model')}"
                under = f", under the {first.training}" if first.training else ""
                yield Family(title + under, {each.name: each for each in alike})
        published = [each for each in model if each.plain and each.training]
        if len(by_training := {each.training: each for each in reversed(published)}) > 1:
            members = {each.training: by_training[each.training] for each in published}
            yield Family(f"Recipes for {part_title(published[0].entry.runs[0], 'model')}", members)


def _listing(
    contest: Contest,
    family: Family,
    found: dict[contrasts.Pair, contrasts.Contrast],
    said_above: list[str],
) -> Listing:
    baseline, further = next(iter(family.members)), contest.further_metrics
    shared = describe.caveats(each.entry for each in family.members.values())
    sizes = wording.costs([each.entry.parameters for each in family.members.values()])
    rows = [
        [
            describe.marked(label, each.entry, shared),
            wording.percent(each.estimate.score),
            wording.interval(each.estimate.interval),
            *contrasts.cells(found.get((label, baseline))),
            *(wording.percent(each.entry.score(metric.name)) for metric in further),
            size,
        ]
        for (label, each), size in zip(family.members.items(), sizes, strict=True)
    ]
    header = ["", contest.metric.title, "95% interval", *contrasts.HEADER]
    header += [*(metric.title for metric in further), "parameters"]
    note = f"Each row is compared with the first. {contrasts.method(found)}"
    if own := [each for each in shared if each not in said_above]:
        note += f" All rows: {'; '.join(own)}."
    links = [each.page for each in family.members.values()]
    return Listing(family.title, header, rows, note, links=links)


def _glossary(contest: Contest, declared: Declarations) -> list[Listing]:
    described = {
        part_title(run, role): declared.part(role, run.settings.parts[role].name).description
        for run in (each.entry.runs[0] for each in contest.variants)
        for role in named_roles(run)[1:]
    }
    rows = sorted((name, text.replace("`", "")) for name, text in described.items() if text)
    note = "A part after a plus sign replaces the model's own. An entry's page explains options."
    return [Listing("The parts", ["part", "what it does"], rows, note, left=2)] if rows else []
