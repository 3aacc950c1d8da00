"""One model's scores under the dataset's folds and under shuffled ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from escbench import protocols
from escbench.report import wording
from escbench.report.document import Document, Listing
from escbench.results import metrics
from escbench.results.entries import Entry
from escbench.results.titles import attribution, name_with_options
from escbench.studies import contrasts, describe

FAIR = protocols.DEFAULT
PROTOCOLS = (FAIR, *(each.name for each in protocols.every() if each.shuffles))


@dataclass(frozen=True)
class Audit:
    entries: Mapping[str, Entry]  # by protocol
    report: Path | None = None
    metric: str = metrics.DEFAULT

    @cached_property
    def differences(self) -> dict[contrasts.Pair, contrasts.Contrast]:
        """Of each shuffled protocol from the official one, if all scored the same clips."""
        if len({entry.scored_clips for entry in self.entries.values()}) > 1:
            return {}
        return contrasts.contrasts(
            self.entries, [(each, FAIR) for each in PROTOCOLS[1:]], self.metric
        )

    @property
    def answer(self) -> str:
        """The conclusion, in a sentence."""
        fair, clips, segments = (
            wording.percent(self.entries[protocol].score(self.metric))
            for protocol in (FAIR, "shuffled-clips", "shuffled-segments")
        )
        return (
            f"The model scores {fair} on the dataset's own split, {clips} when clips are "
            f"shuffled, and {segments} when segments are."
        )

    def summary(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        fair = self.entries[FAIR]
        return {
            "model": fair.about.title,
            "dataset": fair.dataset.name,
            "metric": self.metric,
            "answer": self.answer,
            "protocols": [
                {
                    "protocol": protocol,
                    **describe.plain(entry, self.differences.get((protocol, FAIR)), self.metric),
                    "segment_accuracy": _mean(entry, "segment_accuracy"),
                    "seen_share": _mean(entry, "seen_share"),
                }
                for protocol, entry in self.entries.items()
            ],
            "report": self.report and str(self.report),
        }

    def document(self) -> Document:
        return replace(self, entries=describe.published(self.entries))._document()

    def _document(self) -> Document:
        fair, entries = self.entries[FAIR], self.entries.values()
        name = name_with_options(fair.runs[0])
        return Document(
            title=f"Leakage audit of {name} on {describe.dataset_title(fair)}",
            answer=self.answer,
            lead=f"How much a shuffled split adds to a score. {describe.budget(entries)}",
            caveats=describe.caveats(entries),
            listings=[self._scores(), *([self._gains()] if self.differences else [])],
            sources=list(filter(None, [attribution(fair.runs[0])])),
            commands=describe.commands(entries),
        )

    def _scores(self) -> Listing:
        dataset = self.entries[FAIR].dataset
        shared = describe.caveats(self.entries.values())
        further = wording.further_metrics(self.entries.values(), self.metric)
        notes = [
            "The shuffled splits leak on purpose, and never rank. Seen is the share of test clips "
            "whose source recording was trained on. Compare segment accuracies: under "
            "shuffled-segments, only the held-out segments of a clip vote."
        ]
        if len(set(dataset.groups)) == len(dataset.groups):
            notes.append(
                "Each clip counts as a recording of its own here. If some share one, give a "
                "manifest with a group column, or this audit cannot see that leak."
            )
        by_clip, by_segment = (
            [fold.clips for fold in self.entries[protocol].runs[0].folds]
            for protocol in ("shuffled-clips", "shuffled-segments")
        )
        if by_clip == by_segment:
            notes.append(
                "This model hears each clip as one segment, so shuffling segments is the same "
                "as shuffling clips, and those two rows agree."
            )
        if not self.differences and dataset.sides:
            notes.append("Each protocol drew its own test set, so there are no paired differences.")
        elif not self.differences:
            notes.append("Run all folds for paired differences: these scored different clips.")
        rows = [
            [
                describe.marked(protocol, entry, [*shared, entry.runs[0].protocol.caveat]),
                wording.percent(entry.score(self.metric)),
                wording.interval(entry.estimate(self.metric).interval),
                *(wording.percent(entry.score(each.name)) for each in further),
                wording.percent(_mean(entry, "segment_accuracy")),
                wording.percent(_mean(entry, "seen_share")),
            ]
            for protocol, entry in self.entries.items()
        ]
        header = ["protocol", f"clip {metrics.get(self.metric).title}", "95% interval"]
        header += [*(each.title for each in further), "segment accuracy", "seen"]
        return Listing(
            "Scores", header, rows, " ".join(notes), links=describe.pages(self.entries.values())
        )

    def _gains(self) -> Listing:
        fair = _mean(self.entries[FAIR], "segment_accuracy")
        rows = [
            [
                protocol,
                wording.points(_mean(self.entries[protocol], "segment_accuracy") - fair),
                *contrasts.cells(self.differences[protocol, FAIR]),
            ]
            for protocol in PROTOCOLS[1:]
        ]
        header = ["protocol", "on segments\npoints", "on clips\npoints", *contrasts.HEADER[1:]]
        return Listing("What shuffling adds", header, rows, contrasts.method(self.differences))


def _mean(entry: Entry, figure: str) -> float:
    return fmean(getattr(fold, figure) for run in entry.runs for fold in run.folds)
