"""One model's scores under the dataset's folds and under shuffled ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from escbench import protocols
from escbench.report import wording
from escbench.report.document import Document, Listing
from escbench.results.entries import Entry
from escbench.studies import contrasts, describe

FAIR = protocols.DEFAULT
PROTOCOLS = (FAIR, *(each.name for each in protocols.every() if each.shuffles))


@dataclass(frozen=True)
class Audit:
    entries: Mapping[str, Entry]  # by protocol
    report: Path | None = None

    @cached_property
    def differences(self) -> dict[contrasts.Pair, contrasts.Contrast]:
        """They need every fold: only then do all protocols score the same clips."""
        if not self.entries[FAIR].complete:
            return {}
        return contrasts.contrasts(self.entries, [(each, FAIR) for each in PROTOCOLS[1:]])

    def summary(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        fair = self.entries[FAIR]
        return {
            "model": fair.about.title,
            "dataset": fair.dataset.name,
            "protocols": [
                {
                    "protocol": protocol,
                    **describe.plain(entry, self.differences.get((protocol, FAIR))),
                    "segment_accuracy": _mean(entry, "segment_accuracy"),
                    "seen_share": _mean(entry, "seen_share"),
                }
                for protocol, entry in self.entries.items()
            ],
            "report": self.report and str(self.report),
        }

    def document(self) -> Document:
        fair, entries = self.entries[FAIR], self.entries.values()
        return Document(
            title=f"Leakage audit of {fair.about.title} on {fair.dataset.title}",
            lead=f"How much a shuffled split adds to a score. {describe.budget(entries)}",
            caveats=describe.caveats(entries),
            listings=[self._scores(), *([self._gains()] if self.differences else [])],
            sources=list(filter(None, [fair.about.citation])),
            commands=describe.commands(entries),
        )

    def _scores(self) -> Listing:
        dataset = self.entries[FAIR].dataset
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
        if not self.differences:
            notes.append("Run all folds for paired differences: these scored different clips.")
        rows = [
            [
                protocol,
                wording.percent(entry.accuracy),
                wording.interval(entry.interval),
                wording.percent(_mean(entry, "segment_accuracy")),
                wording.percent(_mean(entry, "seen_share")),
            ]
            for protocol, entry in self.entries.items()
        ]
        header = ["protocol", "clip accuracy", "95% interval", "segment accuracy", "seen"]
        return Listing("Scores", header, rows, " ".join(notes))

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
