"""What a study and an audit both say of their entries."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from escbench.report import wording
from escbench.report.competitor import page_of
from escbench.results.entries import Entry
from escbench.results.metrics import Metric
from escbench.results.publication import published_entry
from escbench.results.summary import entry_scores
from escbench.studies.contrasts import Contrast


def published(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """A report is made to be passed on, so it holds no local path."""
    return {label: published_entry(entry) for label, entry in entries.items()}


def pages(entries: Iterable[Entry]) -> list[str]:
    return [page_of(entry) for entry in entries]


def dataset_title(entry: Entry) -> str:
    return ", ".join(filter(None, [entry.dataset.title, entry.dataset.edition_note]))


def further_metrics(entries: Iterable[Entry], metric: str) -> list[Metric]:
    """Those that get a column beside `metric`."""
    return max((wording.shown_metrics(entry, metric) for entry in entries), key=len)[1:]


def caveats(entries: Iterable[Entry]) -> list[str]:
    """Those that apply to every entry."""
    first, *rest = map(wording.entry_caveats, entries)
    return [note for note in first if all(note in notes for notes in rest)]


def marked(label: str, entry: Entry, shared: list[str]) -> str:
    """The label, with the caveats that apply to this entry but not to all."""
    own = [note for note in wording.entry_caveats(entry) if note not in shared]
    own = ["one seed" if note.startswith("one seed") else note for note in own]
    return f"{label} ({'; '.join(own)})" if own else label


def budget(entries: Collection[Entry]) -> str:
    settings, first = [entry.settings for entry in entries], next(iter(entries))
    recipes = [each.recipe.label for each in settings if each.recipe]
    epochs = [wording.plural(each.epochs, "epoch") for each in settings if each.epochs]
    parts = [
        " or ".join(dict.fromkeys(epochs)),
        "one test set" if first.dataset.sides else wording.plural(len(first.fold_numbers), "fold"),
        " or ".join(wording.plural(n, "seed") for n in sorted({len(e.runs) for e in entries})),
    ]
    recipe = f" Recipe: {', '.join(dict.fromkeys(recipes))}." * bool(recipes)
    return f"Budget: {', '.join(filter(None, parts))}.{recipe}"


def commands(entries: Iterable[Entry]) -> list[str]:
    """One for each run."""
    return [run.command for entry in entries for run in entry.runs]


def plain(entry: Entry, contrast: Contrast | None, metric: str) -> dict[str, Any]:
    """As JSON values."""
    return {
        "entry": entry.id,
        "runs": [run.id for run in entry.runs],
        "title": entry.about.title,
        "recipe": entry.settings.recipe and entry.settings.recipe.label,
        "epochs": entry.settings.epochs,
        "folds": entry.fold_numbers,
        "seeds": entry.seeds,
        **entry_scores(entry, metric),
        "difference": contrast and contrast.difference,
        "difference_interval": contrast and contrast.interval,
        "p_value": contrast and contrast.p_value,
        "caveats": wording.entry_caveats(entry),
    }
