"""Which of escbench's own code can decide a result, and whether it is as released."""

import functools
from pathlib import Path

from escbench import protocols
from escbench.digest import digest
from escbench.registry.source import Provenance, Unit, edits_among, units_in
from escbench.registry.syntax import read_syntax
from escbench.registry.versions import CORE, release_in

PACKAGE = Path(__file__).resolve().parents[1]
# These only ask for runs or read their results. Everything else counts, new folders included.
_BYSTANDERS = {"authoring", "cli", "deploy", "report", "results", "studies", "workflows"}
# Read on import, so that they are the code in memory. Parsing is slow, and waits until needed.
_SOURCES = {
    file: file.read_bytes()
    for file in PACKAGE.rglob("*.py")
    if file.relative_to(PACKAGE).parts[0] not in _BYSTANDERS
}


@functools.cache
def core_units() -> list[Unit]:
    return units_in({file: read_syntax(source) for file, source in _SOURCES.items()})


def core_provenance(protocol: str | None = None) -> Provenance:
    """Of the code behind a run under this protocol. Other protocols' files are no part of it."""
    used = type(protocols.get(protocol)).__mro__ if protocol else ()
    others = {name.replace("-", "_") for name in protocols.names()}
    others -= {each.__module__.rpartition(".")[2] for each in used}
    units = [
        unit
        for unit in core_units()
        if not (unit.file.parent.name == "protocols" and unit.file.stem in others)
    ]
    return Provenance(release_in(PACKAGE).versions.get(CORE, 0), edits_among(units))


def folder_digest(name: str) -> str:
    """Changes with any edit to the code of one of escbench's folders, released or not."""
    units = (unit for unit in core_units() if unit.file.is_relative_to(PACKAGE / name))
    return digest(sorted(unit.digest for unit in units))
