"""Which runs a name selects. A name is an id, or whatever escbench prints for a run or an entry."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from escbench.errors import UserError
from escbench.results.database import Indexed
from escbench.results.portable import printable
from escbench.results.summary import Summary
from escbench.results.titles import NO_ATTENTION, named_options

if TYPE_CHECKING:
    from escbench.results.run import Run

IMPORTED = "imported/"  # before a name, selects the imported copy of a run that is local too

_IDS = ("id", "entry", "first_entry")
_MOST_LISTED = 20
_LONGEST_NAME = 2000
_DETAILS_START = re.compile(r" ?\(|,| on ")


@dataclass(frozen=True)
class Selector:
    listing: Sequence[Indexed]
    read: Callable[[Indexed], Run]

    def in_scope(self, text: str) -> list[Indexed]:
        """Every run, or only the imported ones if `text` starts with `imported/`."""
        return [e for e in self.listing if e.summary["imported"] or not text.startswith(IMPORTED)]

    def named(self, text: str) -> list[Indexed]:
        """The runs that `text` names.

        It is tried as a title, a model with its options, a printed name, a model, the start of an
        id, and a name with details. The first reading that fits any run is used.
        """
        pool, name = self.in_scope(text), text.removeprefix(IMPORTED).strip()
        if not 0 < len(name) <= _LONGEST_NAME:
            return []
        return (
            [each for each in pool if each.summary["title"] == name]
            or [each for each in pool if each.summary["model"] == name]
            or _fewest_options(_titled(pool, name))
            or [each for each in pool if each.model == name]
            or [e for e in pool if any(e.summary[key].startswith(name.lower()) for key in _IDS)]
            or self._with_details(pool, name)
        )

    def some(self, text: str) -> list[Indexed]:
        """Like `named`, but there must be at least one."""
        if not (found := self.named(text)):
            raise UserError(
                f"No stored run has the id, prefix or name {text!r}. See `escbench results`."
            )
        return found

    def one(self, text: str, key: Literal["id", "entry"], rival: str = "") -> list[Indexed]:
        """The files of the one run or entry that `text` names. Several are an error.

        Runs on a dataset and protocol that `rival` has run on too are preferred.
        """
        found, shared = self.some(text), set(map(_contest, self.named(rival)))
        found = [each for each in found if _contest(each) in shared] or found
        choices = list({each.summary[key]: each.summary for each in found}.values())
        if len(choices) > 1:
            lines = [_describe(each, key) for each in choices[-_MOST_LISTED:]]
            more = ["  and more: see `escbench results`"] * (len(choices) > len(lines))
            what = "runs" if key == "id" else "entries"
            head = f"{text!r} is ambiguous: it fits {len(choices)} {what}. Give one of these ids:"
            raise UserError("\n".join([head, *lines, *more]))
        return found

    def _with_details(self, pool: list[Indexed], name: str) -> list[Indexed]:
        """The runs named like "SFFM (standard recipe, 60 epochs)" or "sffm on esc10, seed 1"."""
        for start in _DETAILS_START.finditer(name):
            head, details = name[: start.start()], name[start.start() :]
            titled = [each for each in pool if each.summary["title"] == head] + _titled(pool, head)
            files = {each.file: each for each in titled}.values()
            if found := [each for each in files if _describes(details, self.read(each))]:
                return [e for e in found if e.summary["title"] == head] or _fewest_options(found)
        return []


def _spelling(name: str) -> str:
    """Equal for a title and the plugin name that it spells, as "Piczak-CNN" and "piczak-cnn"."""
    name = name.casefold().replace(NO_ATTENTION, " + none")
    return re.sub(r"(?<=\w) attention|[\s_-]", "", name)


def _titled(pool: list[Indexed], name: str) -> list[Indexed]:
    """The runs with this display name, whatever their options."""
    wanted = _spelling(name)
    return [
        each
        for each in pool
        for plugin_names in [re.sub(r"\[.*?\](?= \+ |$)", "", each.summary["title"])]
        if wanted in (_spelling(each.summary["name"]), _spelling(plugin_names))
    ]


def _fewest_options(runs: list[Indexed]) -> list[Indexed]:
    """The runs with default options, or all of them if none has those."""
    return [each for each in runs if "[" not in each.summary["title"]] or runs


def _describes(details: str, run: Run) -> bool:
    """Whether `details` is a list of things that are all true of the run."""
    facts = "|".join(map(re.escape, sorted(set(filter(None, _facts(run))), key=len, reverse=True)))
    pattern = rf"(?:[\s(),;]+(?:{facts})(?![^\s(),;]))++[\s)]*"
    return bool(re.fullmatch(pattern, details, re.IGNORECASE))


def _facts(run: Run) -> Iterator[str]:
    """What is true of a run, in the words that tables, pages and messages use."""
    from escbench.results.differences import described_settings
    from escbench.results.entries import Entry

    settings, dataset = run.settings, run.dataset
    yield from (f"on {dataset.name}", f"on {dataset.title}", dataset.edition_note)
    yield from (settings.protocol, f"{settings.protocol} protocol", settings.precision)
    yield from (f"seed {run.seed}", run.entry[:6], run.entry[:8])
    yield from named_options(run)
    if recipe := settings.recipe:
        yield from (recipe.label, f"{recipe.label} recipe", f"{settings.epochs}-epoch")
        yield f"{settings.epochs} epoch{'s' * (settings.epochs != 1)}"
        yield f"{settings.epochs} of {run.about.recipe_epochs} epochs"
    for name, setting in described_settings(Entry([run], [])).items():
        yield from (f"{name} {setting.value}", f"{name} {setting.detail}".strip())


def _contest(run: Indexed) -> tuple[str, ...]:
    return tuple(run.summary[key] for key in ("fingerprint", "edition", "protocol"))


def _describe(run: Summary, key: str) -> str:
    facts = [f"{run['title']} on {run['dataset']}", run["protocol"]]
    if run["recipe"]:
        facts.append(f"{run['epochs']}-epoch {run['recipe']}")
        facts.append(run["precision"])
    if key == "id":
        facts.append(f"seed {run['seed']}")
    facts.append(run["finished"][:16].replace("T", " "))  # tells versions of edited code apart
    return printable(f"  {run['id'][:8]}  {', '.join(facts)}")
