"""An entry's page: its scores, its mistakes, its curves and how to reproduce it."""

from typing import NamedTuple
from urllib.parse import quote

from escbench.report import charts
from escbench.report.board import Contest, Place, Ranking
from escbench.report.competitor import Competitor, hardware
from escbench.report.declarations import Declarations
from escbench.report.site import Site
from escbench.results import metrics
from escbench.results.entries import Entry
from escbench.results.mistakes import Mistake, surest_mistakes
from escbench.results.portable import without_paths
from escbench.results.titles import attribution

_LISTED = 10  # confusions, and mistakes
_MOST_CLASSES = 60  # in the confusion matrix, and in the list of recalls

# What a caveat means, by a part of its text. One that a plugin words is shown as it is.
_MEANINGS = {
    "folds only": "It was not scored on every fold, so it has no place.",
    "shortened": "It trained for less than its recipe asks, and may score higher in full.",
    "generated folds": "The data has no split of its own, so escbench made one.",
    "recordings unknown": "Cuts of one recording may lie in both training and test clips.",
    "leaky split": "It was tested on recordings that it trained on, so the score is too high.",
    "validation folds": "It was scored on clips that are meant for tuning, so it has no place.",
    "reconstruction": "The paper is known only in outline. This network is a guess at it, and "
    "the score is not the authors' result.",
    "imported": "It was run elsewhere, and its predictions were verified here.",
    "unbalanced": "Always giving that label would score as much; see the balanced accuracy.",
    "one seed": "Another seed would score a little differently, and the interval leaves that out.",
    "left out": "Seeds are pooled only where they cover the same folds.",
}


class NamedMistake(NamedTuple):
    clip: str
    label: str
    predicted: str
    probability: float
    seeds: int
    url: str  # of the source recording, if the dataset's plugin gives one


def entry_page(
    site: Site, declared: Declarations, contest: Contest, ranking: Ranking, place: Place
) -> str:
    entry = place.competitor.entry
    known = declared.datasets.get(contest.known_as or "")
    url = known.recording_url if known else ""
    tested = [(name, share) for name, share in entry.recall.items() if share is not None]
    quantities = ("accuracy", "loss") if entry.curve else ()
    return site.render(
        "entry.html",
        contest=contest,
        ranking=ranking,
        place=place,
        declared=declared,
        citation=attribution(entry.runs[0]),
        metrics=sorted(metrics.every(), key=lambda each: each is not contest.metric),
        caveats=explained_caveats(place.competitor),
        confusions=entry.confusions[:_LISTED],
        mistakes=[_named(each, entry, url) for each in surest_mistakes(entry)[:_LISTED]],
        recalls=sorted(tested, key=lambda each: each[1])[:_MOST_CLASSES],
        drawn=entry.most_confused(_MOST_CLASSES),
        confusion_cells=charts.confusion_cells,
        curves={name: charts.CurveChart.of(entry.curve, name) for name in quantities},
        hardware=hardware,
    )


def explained_caveats(competitor: Competitor) -> dict[str, str]:
    """Each caveat, with a sentence on what it means for the score."""
    entry, explained = competitor.entry, {}
    if competitor.pretrained:
        explained[f"pretrained on {entry.about.pretraining}"] = (
            "If that data includes this dataset's recordings, the model has heard the test clips "
            "and its score is too high."
        )
        if not entry.settings.recipe:
            explained["frozen"] = "The pretrained weights stay fixed. Only a classifier is fitted."
    for note in competitor.caveats:
        if note == entry.dataset.edition_note:
            explained[note] = "It heard other audio than the original release, and is ranked apart."
        else:
            explained[note] = next((text for key, text in _MEANINGS.items() if key in note), "")
    return explained


def _named(mistake: Mistake, entry: Entry, url: str) -> NamedMistake:
    dataset = entry.dataset
    return NamedMistake(
        clip=without_paths(dataset.clips[mistake.clip]),
        label=dataset.classes[dataset.labels[mistake.clip]],
        predicted=dataset.classes[mistake.predicted],
        probability=mistake.probability,
        seeds=mistake.seeds,
        url=url.replace("{}", quote(dataset.groups[mistake.clip], safe="")),
    )
