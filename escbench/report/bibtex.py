"""References as BibTeX. An item holds what a plugin's citation states, and nothing else."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from escbench.report.formats import latex_text

_NAME = r"(?:[^\s,]+[ ]){0,3}[^\s,.]{2,}"
_CITATION = re.compile(
    rf"""(?P<authors> (?:(?:{_NAME},[ ]){{0,99}} {_NAME},?[ ]and[ ])? {_NAME} (?:[ ]et[ ]al\.)? ),
    [ ](?P<title> [^\s,]+[ ][^,]+ ),
    (?:[ ](?P<venue> [^,]+? ),?)?
    [ ](?P<year> (?:19|20)\d\d )\.?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Reference:
    authors: str = ""  # such as "Doe, Roe and Poe" or "Doe et al."
    title: str = ""
    venue: str = ""
    year: str = ""
    note: str = ""
    url: str = ""

    @classmethod
    def of(cls, citation: str) -> Self:
        """Reads "Authors, Title, Venue, Year", whose venue is optional. Other text is a note."""
        text = " ".join(citation.split())
        parts = _CITATION.fullmatch(text)
        return cls(**parts.groupdict(default="")) if parts else cls(note=text)

    @property
    def names(self) -> list[str]:
        listed = self.authors.replace(" et al.", " and others")
        return list(filter(None, re.split(r",? and |, ", listed)))

    @property
    def surnames(self) -> list[str]:
        return [re.sub(r"^(?:\w\. ?)+", "", name) for name in self.names]

    @property
    def key(self) -> str:
        """The first author, the year and the first long word, such as piczak2015environmental."""
        words = re.findall(r"\w{3,}", self.title or self.note)
        text = "".join([*self.surnames[:1], self.year, *words[:1]])
        return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", text).lower()) or "reference"


def short_citation(citation: str) -> str:
    """Such as "Mu et al., 2021"."""
    reference = Reference.of(citation)
    if not (names := reference.surnames):
        return reference.note
    is_many = len(names) > 2 or "others" in names
    return f"{f'{names[0]} et al.' if is_many else ' and '.join(names)}, {reference.year}"


def bibtex(cited: Iterable[tuple[str, Reference]]) -> str:
    """One item for each work, under a comment that lists what it is cited for."""
    works: dict[object, tuple[Reference, list[str]]] = {}
    for subject, reference in cited:
        same_work = reference.key, reference.title.casefold(), reference.note
        works.setdefault(same_work, (reference, []))[1].append(subject)
    items, keys = [], set()
    for number, (reference, subjects) in enumerate(works.values(), 1):
        key = f"{reference.key}-{number}" if reference.key in keys else reference.key
        keys.add(key)
        # BibTeX has no comments: it skips text outside items, up to the next @.
        comment = " ".join(", ".join(dict.fromkeys(subjects)).split()).replace("@", " at ")
        items.append(f"% {comment}\n{_item(key, reference)}")
    return "\n".join(items)


def _item(key: str, reference: Reference) -> str:
    """Its type is misc, since a citation does not say if its venue is a journal or a conference."""
    fields = {
        "author": " and ".join(map(_text, reference.names)),
        "title": reference.title and f"{{{_text(reference.title)}}}",  # braces keep its capitals
        "howpublished": _text(reference.venue),
        "year": reference.year,
        "note": _text(reference.note),
        "url": quote(reference.url, safe=":/?=&#%+"),
        "key": "" if reference.authors else key,  # what BibTeX sorts by without an author
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{{key},\n{lines}}}\n"


def _text(text: str) -> str:
    """BibTeX counts braces even after a backslash."""
    braces = {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
    return "".join(
        braces.get(piece) or (" " if piece.isspace() else latex_text(piece))
        for piece in re.split(r"([{}]|\s+)", text)
    )
