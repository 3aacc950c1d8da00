"""Describe a function from a script or a notebook, which no file defines on its own.

The description holds its code and every value that it refers to. Unlike a pickle it is the same
in every process, and does not change when a cell runs again or a line is added elsewhere. It is
made from bytecode, so it does change with the version of Python.
"""

import copyreg
import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from escbench.digest import digest
from escbench.registry.components import DESCRIPTIVE, Component

_PLAIN = (type(None), bool, int, float, complex, str)
# Set by Python or by libraries, some of them on first use.
_BOOKKEEPING = (
    "__dict__", "__weakref__", "__module__", "__doc__", "__slotnames__", "__firstlineno__",
    "__annotations__", "__dataclass_fields__", "__dataclass_params__", "_abc_impl",
)  # fmt: skip


class LiveCode:
    def __init__(self, component: Component) -> None:
        self.modules: set[str] = set()  # what is imported is described by its files instead
        self._seen: dict[int, tuple[int, object]] = {}
        traits = {key: each for key, each in component.traits.items() if key not in DESCRIPTIVE}
        self.digest = digest(self._describe([component.builder, traits]))

    def _describe(self, value: Any) -> object:
        if type(value) is bytes:
            return hashlib.sha256(value).hexdigest()
        if type(value) in _PLAIN:
            return repr(value)
        if type(value) is tuple:
            return [self._describe(each) for each in value]
        if type(value) in (set, frozenset):
            return sorted(digest(self._describe(each)) for each in value)
        if inspect.ismodule(value):
            self.modules.add(value.__name__)
            return value.__name__
        if _is_imported(value):
            self.modules.add(value.__module__)
            return f"{value.__module__}.{value.__qualname__}"
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value  # held, so that its id stays its own
        return [type(value).__name__, *map(self._describe, self._parts(value))]

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, dict):
            return list(value.items() if isinstance(value, dict) else value)
        if isinstance(value, FunctionType):
            return [value.__code__, value.__defaults__, value.__kwdefaults__, *self._used(value)]
        if isinstance(value, CodeType):
            return [value.co_varnames, *_operations(value)]
        if isinstance(value, type):
            members = {k: v for k, v in vars(value).items() if k not in _BOOKKEEPING}
            return [value.__bases__, *sorted(members.items())]
        if isinstance(value, property | functools.cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        if hasattr(value, "untyped_storage"):  # a tensor's pickle holds its address
            return [str(value.dtype), value.detach().cpu().double().numpy()]
        if wrapped := getattr(value, "__wrapped__", None):  # static, class and cached methods
            return [wrapped]
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        except TypeError:  # a lock or an open file, which holds no setting
            return []
        return [list(each) if isinstance(each, Iterator) else each for each in reduced]

    def _used(self, function: FunctionType) -> Iterator[object]:
        value = None
        for instruction in _instructions(function.__code__):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield (value := function.__globals__.get(instruction.argval))
            elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and inspect.ismodule(value):
                self.modules.add(f"{value.__name__}.{instruction.argval}")  # perhaps a submodule
                value = vars(value).get(instruction.argval)
            elif instruction.opname == "IMPORT_NAME":
                self.modules.add(package := instruction.argval)
            elif instruction.opname == "IMPORT_FROM":
                self.modules.add(f"{package}.{instruction.argval}")
        yield from (cell.cell_contents for cell in function.__closure__ or ())


def _is_imported(value: Any) -> bool:
    if not isinstance(value, type | FunctionType) or value.__module__ == "__main__":
        return False
    return value.__module__ in sys.modules and "<" not in value.__qualname__


def _operations(code: CodeType) -> list[tuple[str, object]]:
    """Its bytecode with constants in place, which leaves out docstrings and line numbers."""
    operations: list[tuple[str, object]] = []
    for each in dis.get_instructions(code):
        if each.opname == "STORE_NAME" and each.argval in _BOOKKEEPING:
            operations.pop()
        elif each.opcode in dis.hasconst:
            operations.append((each.opname, code.co_consts[each.arg or 0]))
        else:
            operations.append((each.opname, each.argval))
    return operations


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
