"""A contract is a list of named clauses. Each explains a failure in the author's terms."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from escbench.errors import UserError, describe


class Clause(NamedTuple):
    name: str
    verify: Callable[[], object]
    advice: str = ""  # follows any error that it raises
    essential: bool = False  # the later clauses cannot be tried if it fails


@dataclass(frozen=True)
class Finding:
    plugin: str  # its kind and its label
    clause: str
    problem: str  # empty if the clause holds


def require(condition: object, problem: str) -> None:
    if not condition:
        raise UserError(problem)


def try_clauses(plugin: str, clauses: Iterable[Clause]) -> Iterator[Finding]:
    for clause in clauses:
        try:
            clause.verify()
        except (Exception, SystemExit) as error:
            yield Finding(plugin, clause.name, _explain(error, clause.advice))
            if clause.essential:
                return
        else:
            yield Finding(plugin, clause.name, "")


def _explain(error: BaseException, advice: str) -> str:
    text = describe(error)
    cause = error.__cause__ if isinstance(error, UserError) else None
    if cause and describe(cause) not in text:  # the cause knows the plugin's line
        text = text.replace(str(cause), describe(cause))
    return f"{text.rstrip('.')}. {advice}".rstrip()
