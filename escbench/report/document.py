"""Tables and figures that are printed to a terminal, and written as one HTML file."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from escbench.files import write_atomically
from escbench.report.figures.picture import Picture
from escbench.report.formats import Table, TableRow

if TYPE_CHECKING:
    from escbench.report.site import Site

_PIXELS_AN_INCH = 96  # on a page


@dataclass(frozen=True)
class Listing:
    """A table of text. A heading may have a second line."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    left: int = 1  # how many columns hold words and not numbers
    links: Sequence[str] = ()  # on a site, the page that each row's first cell leads to
    best: Sequence[int] = ()  # in print, the rows whose first figure is bold
    significant: Sequence[int] = ()  # and those where it is starred


@dataclass(frozen=True)
class Document:
    title: str
    answer: str  # the conclusion, which comes first
    lead: str
    caveats: Sequence[str]
    listings: Sequence[Listing]
    details: Sequence[Listing] = ()  # too long for a terminal
    pictures: Sequence[Picture] = ()
    sources: Sequence[str] = ()
    commands: Sequence[str] = ()

    def html(self, site: Site | None = None) -> str:
        """As a page of that site, or else as one that stands alone."""
        from escbench.report.html import render

        images = [_embedded(picture) for picture in self.pictures]
        return (site.render if site else render)("document.html", document=self, images=images)

    def tables(self) -> list[Table]:
        """The listings for print. Each carries the caveats, since it may be used alone."""
        caveats = [f"All rows: {'; '.join(self.caveats)}."] * bool(self.caveats)
        return [
            _table(each, f"{each.title}, in {self.title}. {self.lead}", caveats)
            for each in self.listings
        ]

    def write(self, path: Path) -> None:
        write_atomically(path, self.html())


def _table(listing: Listing, caption: str, caveats: list[str]) -> Table:
    figure = [listing.left]
    rows = [
        TableRow(cells, (), figure * (row in listing.best), figure * (row in listing.significant))
        for row, cells in enumerate(listing.rows)
    ]
    legend = [
        *["The best is in bold."] * bool(listing.best),
        *["A star marks a significant difference from the baseline."] * bool(listing.significant),
    ]
    columns = [(text, "l" if i < listing.left else "r") for i, text in enumerate(listing.header)]
    remarks = list(filter(None, [listing.note, *legend, *caveats]))
    return Table(caption, columns, rows, remarks=remarks, raised_notes=True)


def _embedded(picture: Picture) -> dict[str, object]:
    image = picture.render(titled=False)  # the page has the title and note as text
    return {
        "title": picture.title,
        "note": picture.note,
        "width": round(picture.size[0] * _PIXELS_AN_INCH),
        "png": base64.b64encode(image).decode(),
    }
