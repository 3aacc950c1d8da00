"""A study's measured figures, beside the reported ones."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from escbench.registry.choice import Choice
from escbench.report import formats, wording
from escbench.report.document import Document, Listing
from escbench.report.figures import scores
from escbench.report.figures.picture import Picture
from escbench.results import metrics, notebook
from escbench.results.dataset_record import DatasetRecord
from escbench.results.entries import Entry
from escbench.results.portable import without_paths
from escbench.studies import contrasts, describe
from escbench.studies.declaration import Study
from escbench.studies.robustness import Robustness

NO_VERDICT = "no verdict"
_PREDICATES = {
    "holds": ("holds", "hold"),
    "reversed": ("is reversed", "are reversed"),
    "within noise": ("is within noise", "are within noise"),
    NO_VERDICT: ("gets no verdict", "get no verdict"),
}


@dataclass(frozen=True, repr=False)
class Findings:
    choice: Choice
    study: Study
    entries: Mapping[str, Entry]  # by the rows' labels
    titles: Mapping[str, str]  # of the datasets, by name
    exhibits: Sequence[Listing | Picture]
    report: Path
    metric: str = metrics.DEFAULT
    robustness: Robustness | None = None  # if the study has conditions

    def __repr__(self) -> str:
        return f"<Findings of {self.choice.label} on {self.dataset.name}: {self.report}>"

    def _repr_html_(self) -> str:
        page = self.document()
        lead = f"{page.title}. {page.answer} {' '.join(page.caveats)}"
        tables = (notebook.table(t.title, t.header, t.rows, t.note) for t in page.listings)
        return notebook.paragraph(lead) + "".join(tables)

    @property
    def dataset(self) -> DatasetRecord:
        return self.entries[self.study.reference].dataset

    @cached_property
    def differences(self) -> dict[contrasts.Pair, contrasts.Contrast]:
        """Of each row from the baseline, and of each claim, by pairs of labels."""
        pairs = [*self.study.to_baseline, *self.study.claims]
        return contrasts.contrasts(self.entries, pairs, self.metric)

    @property
    def paper_used_dataset(self) -> bool:
        """A user's own folder may have a known dataset's name, but never its official folds."""
        used = any(self.dataset.name in row.reported for row in self.study.rows)
        return used and self.dataset.fold_origin == "official"

    def verdict(self, better: str, than: str) -> str:
        """On one claim. Runs that were cut short say nothing of the paper, whatever they score."""
        pair = self.entries[better], self.entries[than]
        if any(entry.shortened or not entry.complete for entry in pair):
            return NO_VERDICT
        return self.differences[better, than].verdict

    @property
    def scope(self) -> str:
        """What every verdict is limited to. A paper leaves things open, which the rows settle."""
        has_paper = self.study.source or self.choice.component.traits["citation"]
        reading = ", in our reading of the paper" * bool(has_paper)
        return f"{describe.effort(self.entries.values())}{reading}"

    @property
    def answer(self) -> str:
        """The conclusion, in a sentence."""
        if self.robustness:
            return f"{self.robustness.answer} That is with {self.scope}."
        claims = {claim: self.verdict(*claim) for claim in self.study.claims}
        if not claims:
            return self._best_row()
        verdicts = Counter(claims.values())
        if set(verdicts) == {NO_VERDICT}:
            return "No verdict: a shortened recipe, or some folds only, cannot test a claim."
        if set(verdicts) == {"within noise"}:
            return f"No claim holds or is reversed ({self.scope}): all are within noise."
        counts = [
            f"{verdicts[verdict]} {one if verdicts[verdict] == 1 else several}"
            for verdict, (one, several) in _PREDICATES.items()
            if verdicts[verdict]
        ]
        decided = (pair for pair, verdict in claims.items() if verdict in ("holds", "reversed"))
        tally = f"Of {wording.plural(len(claims), 'claim')}, {', '.join(counts)} ({self.scope})"
        if not (pair := max(decided, key=self._gap, default=None)):
            return f"{tally}."
        winner, loser = pair if claims[pair] == "holds" else pair[::-1]
        return f"{tally}: {winner} beats {loser} by {wording.figure(self._gap(pair))} points."

    def _gap(self, pair: contrasts.Pair) -> float:
        return abs(self.differences[pair].difference)

    def _best_row(self) -> str:
        scores = {label: entry.score(self.metric) for label, entry in self.entries.items()}
        best = max(scores, key=scores.__getitem__)
        lead = f"{best} scores highest, at {wording.percent(scores[best])}"
        if not (gap := self.differences.get((best, self.study.reference))):
            return f"{lead}: no row beats the baseline."
        noise = "beyond" if gap.significant else "within"
        return f"{lead}: {wording.points(gap.difference)} points on the baseline, {noise} noise."

    def summary(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        study = self.study
        rows = [
            {
                "label": row.label,
                **describe.plain(
                    entry, self.differences.get((row.label, study.reference)), self.metric
                ),
                "parameters": entry.parameters,
                "recall": entry.recall,
                "reported_percent": dict(row.reported),
            }
            for row, entry in zip(study.rows, self.entries.values(), strict=True)
        ]
        claims = [
            {"better": a, "than": b, "verdict": self.verdict(a, b), **asdict(found)}
            for a, b in study.claims
            for found in [self.differences[a, b]]
        ]
        return {
            "study": self.choice.label,
            "dataset": self.dataset.name,
            "metric": self.metric,
            "source": study.source,
            "paper_used_dataset": self.paper_used_dataset,
            "baseline": study.reference,
            "answer": self.answer,
            "rows": rows,
            "claims": claims,
            "conditions": self.robustness and self.robustness.summary(),
            "tables": [asdict(each) for each in self.exhibits if isinstance(each, Listing)],
            "report": str(self.report),
        }

    def table(self, format: str = "markdown") -> str:
        """The report's tables as "markdown" or "latex"."""
        return formats.typeset(self.document().tables(), format)

    def document(self) -> Document:
        return replace(self, entries=describe.published(self.entries))._document()

    def _document(self) -> Document:
        study, entries = self.study, self.entries.values()
        listings = [self._accuracies(), *([self._claims()] if study.claims else [])]
        listings += [each for each in self.exhibits if isinstance(each, Listing)]
        details: list[Listing] = []
        by_class_in_paper = any(row.reported_classes for row in study.rows)
        (listings if by_class_in_paper else details).append(self._classes())
        traits, baseline = self.choice.component.traits, self.entries[study.reference]
        name = without_paths(self.choice.label)
        name = name.replace(self.choice.name, traits["title"] or self.choice.name, 1)
        return Document(
            title=f"{name} on {describe.dataset_title(baseline)}",
            answer=self.answer,
            lead=f"{self.choice.component.summary} {describe.budget(entries)}".strip(),
            caveats=describe.caveats(entries),
            listings=listings,
            details=details,
            pictures=[self._changes(), *(e for e in self.exhibits if isinstance(e, Picture))],
            sources=list(filter(None, [traits["citation"], traits["choices"]])),
            commands=describe.commands(entries),
        )

    def _accuracies(self) -> Listing:
        study, shared = self.study, describe.caveats(self.entries.values())
        printed = list(dict.fromkeys(name for row in study.rows for name in row.reported))
        figures = [percent for row in study.rows for percent in row.reported.values()]
        metric = metrics.get(self.metric)
        further = wording.further_metrics(self.entries.values(), self.metric)
        notes = [f"The baseline is {study.reference}.", contrasts.method(self.differences)]
        if printed:
            notes.append(
                f"Reported accuracies are from {study.source or 'the paper'}, on the paper's split."
            )
        if self.paper_used_dataset:
            printed = [self.dataset.name]
        elif printed:
            notes.append(
                f"The paper did not use this dataset ({self.dataset.title}), so they cannot be "
                "compared with the measured ones."
            )
        rows = [
            [
                describe.marked(row.label, entry, shared),
                wording.percent(entry.score(self.metric)),
                wording.interval(entry.estimate(self.metric).interval),
                *contrasts.cells(self.differences.get((row.label, study.reference))),
                *(wording.percent(entry.score(each.name)) for each in further),
                *(_as_printed(row.reported.get(name), figures) for name in printed),
            ]
            for row, entry in zip(study.rows, self.entries.values(), strict=True)
        ]
        reported = [f"reported\n{self.titles.get(name, name)}" for name in printed]
        header = ["", f"measured\n{metric.title}", "95% interval", *contrasts.HEADER]
        header += [*(each.title for each in further), *reported]
        highest = max(entry.score(self.metric) for entry in self.entries.values())
        gaps = [self.differences.get((row.label, study.reference)) for row in study.rows]
        return Listing(
            metric.heading,
            header,
            rows,
            " ".join(notes),
            links=describe.pages(self.entries.values()),
            best=[row for row, cells in enumerate(rows) if cells[1] == wording.percent(highest)],
            significant=[row for row, gap in enumerate(gaps) if gap and gap.significant],
        )

    def _claims(self) -> Listing:
        rows = [
            [
                a,
                b,
                describe.at_budget(self.verdict(a, b), [self.entries[a], self.entries[b]]),
                *contrasts.cells(self.differences[a, b]),
            ]
            for a, b in self.study.claims
        ]
        note = (
            "A claim holds if its corrected p is below 0.05 and the difference has the claimed "
            "sign, and is reversed if it has the other. Within noise means that these runs cannot "
            "tell the two apart, not that they are equal. A shortened recipe, or some folds only, "
            f"gives no verdict. Verdicts are for {self.dataset.title}, with {self.scope}."
        )
        header = ["said to be better", "than", "verdict", *contrasts.HEADER]
        return Listing("Claims", header, rows, note, left=3)

    def _classes(self) -> Listing:
        classes, columns = self.dataset.classes, {}
        for label, entry in self.entries.items():
            columns[f"measured\n{label}"] = list(map(wording.percent, entry.recall.values()))
        for row in self.study.rows:
            for name, percent in row.reported_classes.items():
                if percent.keys() >= set(classes):
                    heading = f"reported, {self.titles.get(name, name)}\n{row.label}"
                    columns[heading] = [
                        _as_printed(percent[each], percent.values()) for each in classes
                    ]
        rows = list(zip(classes, *columns.values(), strict=True))
        return Listing("Accuracy by class", ["", *columns], rows, _FEW_CLIPS)

    def _changes(self) -> Picture:
        others = dict(self.entries)
        baseline = others.pop(self.study.reference)
        note = f"Points more than {self.study.reference}. {_FEW_CLIPS}\nBaseline: "
        return scores.ClassChanges(
            baseline, others, title="Change by class", note=note + scores.provenance(baseline)
        )


_FEW_CLIPS = "A class has few clips, so its figures are noisy, and they are not tested."


def _as_printed(percent: float | None, table: Iterable[float]) -> str:
    """With as many decimals as the paper's table needs."""
    digits = 1 if all(each == round(each, 1) for each in table) else 2
    return wording.MISSING if percent is None else f"{percent:.{digits}f}%"
