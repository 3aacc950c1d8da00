"""What a study and an audit both say of their entries."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from escbench.report import wording
from escbench.report.competitor import page_of
from escbench.results.entries import Entry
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


def caveats(entries: Iterable[Entry]) -> list[str]:
    """Those that apply to every entry."""
    notes = list(map(wording.entry_caveats, entries))
    shared = wording.common(notes)
    # Recipes may all be shortened, though from different numbers of epochs.
    loosely = wording.common(map(wording.general, notes))
    return shared + [note for note in loosely if note not in wording.general(shared)]


def marked(label: str, entry: Entry, shared: list[str]) -> str:
    """The label, with the caveats that apply to this entry but not to all."""
    own = [note for note in wording.entry_caveats(entry) if note not in shared]
    own = ["one seed" if note.startswith("one seed") else note for note in own]
    return f"{label} ({'; '.join(own)})" if own else label


def budget(entries: Collection[Entry]) -> str:
    first = next(iter(entries))
    split = (
        "one test set" if first.dataset.sides else wording.plural(len(first.fold_numbers), "fold")
    )
    recipes = [each.settings.recipe.label for each in entries if each.settings.recipe]
    recipe = f" Recipe: {', '.join(dict.fromkeys(recipes))}." * bool(recipes)
    return f"Budget: {effort(entries)}, on {split}.{recipe}"


def effort(entries: Collection[Entry]) -> str:
    """Such as "120 epochs and 1 or 3 seeds"."""
    counts = {
        "epoch": sorted({each.settings.epochs for each in entries if each.settings.epochs}),
        "seed": sorted({len(each.runs) for each in entries}),
    }
    return " and ".join(
        " or ".join([*map(str, numbers[:-1]), wording.plural(numbers[-1], noun)])
        for noun, numbers in counts.items()
        if numbers
    )


def at_budget(verdict: str, entries: Collection[Entry]) -> str:
    """A verdict never stands without what the entries were trained with."""
    return f"{verdict} ({effort(entries)})"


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
