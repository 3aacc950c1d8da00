"""What all figures share: a heading, a look, and the way to a file."""

from __future__ import annotations

import io
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

from rich.cells import cell_len

from escbench.report.figures.fonts import with_fonts
from escbench.results.portable import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Format = Literal["png", "svg", "pdf"]

INK, MUTED, RULE = "#1c2226", "#606a70", "#e5e3dc"
ACCENT, SECOND, CAUTION = "#0b7268", "#6b4fbb", "#c07a1c"

_MARGIN, _LINE = 0.12, 0.14  # inches
_LONGEST_LABEL = 32
_LONGEST_AXIS = 24.0  # inches; more classes than fit get smaller type
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a class named $x$ stays text
    "text.color": INK,
    "axes.titlesize": 9.5,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "legend.frameon": False,
    "image.aspect": "auto",
    "image.interpolation": "nearest",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    **{f"{axis}tick.color": RULE for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
}


@dataclass(frozen=True, kw_only=True)
class Picture(ABC):
    title: str
    note: str = ""  # drawn under the title, so that it travels with the file

    @property
    @abstractmethod
    def size(self) -> tuple[float, float]:
        """Width and height in inches, without the heading."""

    @abstractmethod
    def draw(self, figure: Figure) -> None: ...

    @property
    def caption(self) -> str:
        return " ".join(printable(f"{self.title}. {self.note}").split())

    def of_row(self, label: str) -> Self:
        """Titled as that of one row of a study."""
        return replace(self, title=f"{self.title}: {label}")

    def render(self, format: Format = "png", *, titled: bool = True) -> bytes:
        """The title and note are drawn if `titled`, and are in the file's metadata either way."""
        return with_fonts(partial(self._render, format, titled))

    def _render(self, format: Format, titled: bool, fonts: Sequence[str]) -> bytes:
        from matplotlib import style
        from matplotlib.figure import Figure
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        width, body = self.size
        room = int(15.5 * (width - 2 * _MARGIN))
        lines = [s for part in self.note.split("\n") for s in textwrap.wrap(printable(part), room)]
        height = body + titled * (_MARGIN + 0.3 + _LINE * len(lines))
        layout = ConstrainedLayoutEngine(rect=(0, 0, 1, body / height), w_pad=0.06, h_pad=0.06)
        file = io.BytesIO()
        with style.context(_STYLE | {"font.family": list(fonts)}, after_reset=True):
            figure = Figure((width, height), layout=layout)
            if titled:
                left, top = _MARGIN / width, 1 - _MARGIN / height
                figure.text(left, top, printable(self.title), size=12, weight="bold", va="top")
                note = "\n".join(lines)
                figure.text(left, top - 0.26 / height, note, size=8, color=MUTED, va="top")
            self.draw(figure)
            figure.savefig(file, format=format, dpi=150, metadata={"Title": self.caption})
        return file.getvalue()


def labels(names: Iterable[str]) -> list[str]:
    """Long names lose their middle: it is often the end that tells them apart."""
    half = _LONGEST_LABEL // 2
    texts = map(printable, names)
    return [t if len(t) <= _LONGEST_LABEL else f"{t[: half - 1]}…{t[-half:]}" for t in texts]


def label_inches(names: Iterable[str]) -> float:
    return 0.075 * max(map(cell_len, labels(names)))


def pitch(count: int, roomy: float) -> tuple[float, float]:
    """The inches that each of so many classes gets along an axis, and a type size that fits."""
    inches = min(max(0.2, min(roomy, 6 / count)), _LONGEST_AXIS / count)
    return inches, min(9.0, 42 * inches)
