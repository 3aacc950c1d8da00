"""What all pages of a site share, and writing them into a folder that may hold other files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from escbench.errors import UserError
from escbench.report.board import Contest
from escbench.report.formats import latex_text
from escbench.report.html import is_web_address, render

FRONT_PAGE = "index.html"  # every other page is one folder down
TITLE = "Environmental sound classification"
_RESULT_SECTIONS = ("models", "Models"), ("reports", "Studies")
_OTHER_SECTIONS = ("papers", "Papers"), ("method", "Method"), ("submit", "Submit")


@dataclass(frozen=True)
class Site:
    title: str
    repository: str  # where results are submitted; may be empty
    updated: datetime  # when the newest run finished, so that a rebuild changes nothing
    version: str  # of escbench
    sections: tuple[tuple[str, str], ...]  # of the front page: anchor and name

    @classmethod
    def of(cls, contests: Sequence[Contest], title: str = "", repository: str = "") -> Self:
        if repository and not is_web_address(repository):
            raise UserError(f"The repository {repository!r} must start with https:// or http://.")
        runs = (run for each in contests for one in each.competitors for run in one.entry.runs)
        updated = max((run.finished for run in runs), default=datetime.now(UTC))
        sections = _RESULT_SECTIONS * bool(contests) + _OTHER_SECTIONS
        return cls(title or TITLE, repository, updated, version("escbench"), sections)

    @property
    def date(self) -> str:
        return f"{self.updated.day} {self.updated:%B %Y}"

    @property
    def bibtex(self) -> str:
        fields = {
            "title": f"{{{latex_text(self.title)}}}",
            "year": self.updated.year,
            "note": f"Results as of {self.date}, scored by escbench {self.version}",
            "url": self.repository.replace("{", "%7B").replace("}", "%7D"),
        }
        lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
        return "\n".join([f"@misc{{escbench{self.updated.year},", *lines, "}"])

    def render(self, template: str, root: str = "../", **values: Any) -> str:
        """`root` leads from the page to the site's folder."""
        return render(template, site=self, root=root, **values)


def write_site(out: Path, pages: Mapping[str, Callable[[], str]]) -> None:
    """Write each page under its name, then remove our older pages.

    A page is ours if its first line says so under its present name, so a copy is not.
    """
    for name in pages:
        path = out / name
        if (path.exists() or path.is_symlink()) and not _ours(out, name):
            raise UserError(
                f"{path} was not written by escbench, so nothing was changed. "
                "Move it, or give another --out folder."
            )
    for name, page in pages.items():
        # A page can always be built again, so it is not worth waiting for the disk.
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(_stamp(name) + page().encode())
    for path in out.glob("*/*.html"):
        name = path.relative_to(out).as_posix()
        if name not in pages and _ours(out, name):
            path.unlink()


def _stamp(name: str) -> bytes:
    return f"<!-- {name}, written by escbench leaderboard -->\n".encode(errors="replace")


def _ours(out: Path, name: str) -> bool:
    path, stamp = out / name, _stamp(name)
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(stamp)) in (stamp, b"")  # an interrupted build may leave it empty
