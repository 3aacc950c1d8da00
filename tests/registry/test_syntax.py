"""What counts as an edit to a source file."""

from pathlib import Path

import pytest

from escbench.registry.source import edits_among, units_in
from escbench.registry.syntax import read_syntax

SOURCE = '''
"""A module."""
import escbench
from papers import PAPER, POOL

NOTE = "Ours: " + f"{PAPER} says little."

@escbench.model("tiny", features="logmel", citation=PAPER, choices=NOTE)
def tiny(classes: int, width=4):
    """A model."""
    label = f"{width!r:>{classes}} " "wide" f"{'':3}{width=}"
    return build(width, pool=POOL, title="first", gain=1.0, text=u"é", raw=b"x")[1:, ...]
'''
PAPERS = 'PAPER = "Doe, 2024"\nPOOL = "max"\n'


def edits(old="", new=""):
    assert old in SOURCE + PAPERS
    texts = {"tiny.py": SOURCE, "papers.py": PAPERS}
    files = {
        Path(name): read_syntax(text.replace(old, new).encode()) for name, text in texts.items()
    }
    return edits_among(units_in(files))


def test_the_digest_is_the_same_on_every_version_of_python():
    assert edits() == "c94b2f87703c2a3b"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"""A module."""', "# A module."),
        ('"""A model."""', "pass"),
        ("Doe, 2024", "Roe, 2025"),
        ("says little", "says much"),
        (", citation=PAPER, choices=NOTE", ""),
        ("citation=PAPER", "citation='Roe' + ', 2025'"),
        ("(classes: int, width=4)", "(\n    classes: int,\n    width = 4,\n)"),
        ('"logmel"', "'log' 'mel'"),
        ("\n", "\r\n"),
    ],
)
def test_what_is_no_edit(old, new):
    assert edits(old, new) == edits()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("width=4", "width=5"),
        ("gain=1.0", "gain=1"),
        ("gain=1.0", "gain='1.0'"),
        ('"max"', '"mean"'),
        ('"logmel"', '"mfcc"'),
        ('title="first"', 'title="second"'),
        ("[1:, ...]", "[:1, ...]"),
        ("!r", "!s"),
        ("classes: int", "classes: float"),
    ],
)
def test_what_is_an_edit(old, new):
    assert edits(old, new) != edits()
