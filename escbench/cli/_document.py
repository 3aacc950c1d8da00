"""A study's or an audit's result, in the terminal."""

from __future__ import annotations

import textwrap
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

from escbench.cli._columns import aligned
from escbench.cli._options import print_json
from escbench.results.portable import printable
from escbench.terminal import say

if TYPE_CHECKING:
    import escbench


def print_result(result: escbench.Findings | escbench.Audit, as_json: bool) -> None:
    if as_json:
        print_json(result.summary())
    else:
        document = result.document()
        head = [_bold(document.title), *_wrapped(document.answer), *_wrapped(document.lead)]
        head += _wrapped("; ".join(document.caveats))
        click.echo("\n\n".join("\n".join(part) for part in [head, *map(_table, document.listings)]))
    if result.report:
        say(f"Report: {result.report}")


def _table(listing: escbench.Listing) -> list[str]:
    # Headings of one line sit on the last.
    header = list(zip_longest(*(h.split("\n")[::-1] for h in listing.header), fillvalue=""))[::-1]
    lines = aligned([*header, *listing.rows], listing.left)
    return [
        _bold(listing.title),
        *(click.style(line, dim=True) for line in lines[: len(header)]),
        *lines[len(header) :],
        *(click.style(line, dim=True) for line in _wrapped(listing.note)),
    ]


def _bold(text: str) -> str:
    return click.style(printable(text), bold=True)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(printable(text), 80, break_on_hyphens=False)
