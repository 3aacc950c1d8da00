"""Tables as Markdown, LaTeX and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class TableRow:
    cells: Sequence[str]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[tuple[str, str]]  # heading, and alignment: l or r
    rows: Sequence[TableRow]

    def with_footnotes(self) -> tuple[str, list[list[str]], list[str]]:
        """The alignments, the headings and cells, and the notes, cited in a last column."""
        notes = dict.fromkeys(note for row in self.rows for note in row.notes)
        numbers = {note: number for number, note in enumerate(notes, 1)}
        columns = [*self.columns, ("Notes", "l")] if notes else self.columns
        grid = [[heading for heading, _ in columns]]
        for row in self.rows:
            cited = ", ".join(map(str, sorted(numbers[note] for note in row.notes)))
            grid.append([*row.cells, cited and f"({cited})"][: len(columns)])
        footnotes = [f"({number}) {note.removesuffix('.')}." for note, number in numbers.items()]
        return "".join(side for _, side in columns), grid, footnotes


def markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    sides, grid, footnotes = table.with_footnotes()
    head, *body = (line(map(_markdown, cells)) for cells in grid)
    rule = line("---:" if side == "r" else ":---" for side in sides)
    parts = [
        _markdown(table.caption),
        "\n".join([head, rule, *body]),
        _markdown(" ".join(footnotes)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _markdown(text: str) -> str:
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|~$])", r"\\\1", text)


LATEX_ROWS = 28  # a float cannot break across pages, so a longer table becomes several
LATEX_WRAP = 22  # characters in a cell


def latex(table: Table) -> str:
    """It needs only booktabs. Where graphicx is loaded too, a wide table shrinks to fit."""

    def cell(text: str) -> str:
        wrapped = rf"\parbox[t]{{11em}}{{\raggedright {latex_text(text)}\strut}}"
        return wrapped if len(text) > LATEX_WRAP else latex_text(text)

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(cell, cells)) + r" \\"

    lines = []
    for start in range(0, len(table.rows), LATEX_ROWS):
        part = replace(table, rows=table.rows[start : start + LATEX_ROWS])
        sides, (head, *body), footnotes = part.with_footnotes()
        lines += [
            r"\begin{table}[htbp]",
            rf"\caption{{{latex_text(table.caption)}{' (Continued.)' * bool(start)}}}",
            r"\smallskip\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\sbox0{{\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            line(head),
            r"\midrule",
            *map(line, body),
            r"\bottomrule",
            r"\end{tabular}}%",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
            r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\centerline{\usebox0}",
            rf"\par\smallskip {latex_text(' '.join(footnotes))}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


_SYMBOLS = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    # After the \\ that ends a row, a bare [ or * would be read as its argument.
    **{char: f"{{{char}}}" for char in "[]*"},
    **{char: char for char in "\N{EN DASH}\N{MULTIPLICATION SIGN}—±·…“”ßøØæÆłŁ"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "\N{MINUS SIGN}": "$-$",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~u.\"rvc", strict=True)
)


def latex_text(text: str) -> str:
    return "".join(map(_latex_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _latex_character(char: str) -> str:
    if char in _SYMBOLS or " " <= char <= "~":
        return _SYMBOLS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    letter, marks = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and (accent := _ACCENTS.get(marks)):
        return f"\\{accent}{{{letter}}}"
    return f"(U+{ord(char):04X})"  # pdflatex's default fonts lack it, and would stop


def inert(cell: object) -> object:
    """A cell that no spreadsheet takes for a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell


def comma_separated(rows: Sequence[Mapping[str, object]], headings: Sequence[str] = ()) -> str:
    """`headings` are needed only if there may be no rows."""
    text = io.StringIO()
    # Every text is quoted, so that a spreadsheet that splits on semicolons keeps it whole too.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(inert, headings or rows[0]))
    writer.writerows(map(inert, row.values()) for row in rows)
    return text.getvalue()
