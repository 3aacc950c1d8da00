"""Tables as Markdown, LaTeX and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from escbench.errors import UserError


@dataclass(frozen=True)
class TableRow:
    cells: Sequence[str]
    notes: Sequence[str] = ()
    bold: Container[int] = ()  # indices of cells
    starred: Container[int] = ()


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[tuple[str, str]]  # heading, and alignment: l or r
    rows: Sequence[TableRow]
    groups: Sequence[str] = ()  # for each column, a heading that it shares with its neighbours
    remarks: Sequence[str] = ()  # sentences under the table, before the rows' notes
    raised_notes: bool = False  # whether LaTeX cites notes after the first cell, not in a column

    def footnotes(self) -> tuple[list[str], str]:
        """The numbers of the notes that each row cites, and all the text under the table."""
        notes = dict.fromkeys(note for row in self.rows for note in row.notes)
        numbers = {note: number for number, note in enumerate(notes, 1)}
        cited = [", ".join(map(str, sorted(map(numbers.__getitem__, r.notes)))) for r in self.rows]
        texts = [f"({number}) {note.removesuffix('.')}." for note, number in numbers.items()]
        return cited, " ".join([*self.remarks, *texts])

    def with_notes_column(self) -> "Table":
        cited, _ = self.footnotes()
        if not any(cited):
            return self
        rows = [
            replace(row, cells=[*row.cells, numbers and f"({numbers})"])
            for row, numbers in zip(self.rows, cited, strict=True)
        ]
        groups = [*self.groups, ""] if self.groups else ()
        return replace(self, columns=[*self.columns, ("Notes", "l")], rows=rows, groups=groups)


def typeset(tables: Iterable[Table], format: str) -> str:
    if format not in ("markdown", "latex"):
        raise UserError(f"There is no format {format!r}. Use markdown or latex.")
    return "\n".join(map(latex if format == "latex" else markdown, tables))


def markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell(row: TableRow, index: int) -> str:
        text = _markdown(row.cells[index])
        return (f"**{text}**" if index in row.bold else text) + r" \*" * (index in row.starred)

    table = table.with_notes_column()
    groups = table.groups or [""] * len(table.columns)
    head = line(
        _markdown(f"{group}: {heading}" if group else heading)
        for group, (heading, _) in zip(groups, table.columns, strict=True)
    )
    rule = line("---:" if side == "r" else ":---" for _, side in table.columns)
    body = (line(cell(row, index) for index in range(len(row.cells))) for row in table.rows)
    parts = [
        _markdown(table.caption),
        "\n".join([head, rule, *body]),
        _markdown(table.footnotes()[1]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _markdown(text: str) -> str:
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|~$])", r"\\\1", text)


LATEX_ROWS = 28  # a float cannot break across pages, so a longer table becomes several
_SMALL_TABLE = 12  # one with no more rows and columns has room for larger type


def latex(table: Table) -> str:
    """It needs only booktabs. Where graphicx is loaded too, a wide table shrinks to fit."""
    is_small = table.raised_notes and max(len(table.rows), len(table.columns)) <= _SMALL_TABLE
    size, gap = (r"\footnotesize", "5pt") if is_small else (r"\scriptsize", "3pt")
    lines = []
    for start in range(0, len(table.rows), LATEX_ROWS):
        part = replace(table, rows=table.rows[start : start + LATEX_ROWS])
        lines += [
            r"\begin{table}[htbp]",
            rf"\caption{{{latex_text(table.caption)}{' (Continued.)' * bool(start)}}}",
            rf"\smallskip{size}\setlength{{\tabcolsep}}{{{gap}}}",
            r"\sbox0{" + "\n".join(_tabular(part)) + "}%",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
            r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\centerline{\usebox0}",
            r"\par\smallskip " + re.sub(r"(\(\d+\)) ", r"\1~", latex_text(part.footnotes()[1])),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _tabular(table: Table) -> Iterator[str]:
    longest = 36 if table.raised_notes else 22  # a cell of more characters wraps

    def cell(text: str, bold: bool = False, suffix: str = "") -> str:
        source = latex_text(re.sub(r"(?<!\S)-(?=\d)", "\N{MINUS SIGN}", text))
        source = (rf"\textbf{{{source}}}" if bold else source) + suffix
        wrapped = rf"\parbox[t]{{{longest // 2}em}}{{\raggedright {source}\strut}}"
        return wrapped if len(text) > longest else source

    table = table if table.raised_notes else table.with_notes_column()
    yield rf"\begin{{tabular}}{{{''.join(side for _, side in table.columns)}}}"
    yield r"\toprule"
    if any(table.groups):
        yield from _group_headings(table.groups)
    yield " & ".join(cell(heading) for heading, _ in table.columns) + r" \\"
    yield r"\midrule"
    for row, cited in zip(table.rows, table.footnotes()[0], strict=True):
        # A star takes no width, so that the digits stay aligned.
        suffixes = [r"\rlap{$^{*}$}" * (index in row.starred) for index in range(len(row.cells))]
        if cited and table.raised_notes:
            suffixes[0] += rf"\textsuperscript{{({cited})}}"
        cells = (cell(text, i in row.bold, suffixes[i]) for i, text in enumerate(row.cells))
        yield " & ".join(cells) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _group_headings(groups: Sequence[str]) -> list[str]:
    headings, rules, last = [], [], 0
    for group, members in groupby(groups):
        first, last = last + 1, last + len(list(members))
        headings.append(rf"\multicolumn{{{last - first + 1}}}{{c}}{{{latex_text(group)}}}")
        rules.append(rf"\cmidrule(lr){{{first}-{last}}}" * bool(group))
    return [" & ".join(headings) + r" \\", "".join(rules)]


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
