"""Copy what modules hold, and put it back.

State is tensors, numbers, arrays and random generators, alone or in lists and dictionaries. A copy
holds only what torch's restricted loader accepts. Objects of other classes are left alone.
"""

import io
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from escbench.training import randomness

Holder = dict[str, Any]

_PLAIN = (int, float, bool, str, type(None))
_GENERATOR = "<generator>"  # the key that marks a generator's copy
_BOOKKEEPING = frozenset(vars(nn.Module())) - {"training"}  # torch's tables of children and hooks


class _NotState(Exception):
    pass


def holders_of(modules: Iterable[nn.Module]) -> Iterator[Holder]:
    for module in modules:
        yield module._parameters
        yield module._buffers
        yield vars(module)


def copy_of(holder: Holder) -> Holder:
    copies = {}
    for key, value in holder.items():
        if key not in _BOOKKEEPING:
            with suppress(_NotState):
                copies[key] = _copy(value.detach() if _is_dense(value) else value)
    return copies


@torch.no_grad()
def put_back(holder: Holder, copies: Holder) -> None:
    """Tensors keep their addresses, which optimisers and CUDA graphs rely on."""
    present = dict(holder.items())
    for key, copy in copies.items():
        restored = _restored(present.get(key), copy)
        if key not in present or restored is not present[key]:
            holder[key] = restored


@contextmanager
def undone(modules: Iterable[nn.Module]) -> Iterator[None]:
    """Afterwards these modules hold the state, the children and the hooks that they hold now."""
    modules = list(modules)
    attributes = [vars(module) for module in modules]
    tables = attributes + [each.get(name) for each in attributes for name in _BOOKKEEPING]
    entries = [(table, table.copy()) for table in tables if isinstance(table, dict)]
    copies = [(holder, copy_of(holder)) for holder in holders_of(modules)]
    try:
        yield
    finally:
        for table, before in entries:
            if list(table) != list(before):  # only then, as another thread may be predicting
                table.clear()
            table.update(before)
        for holder, before in copies:
            put_back(holder, before)


def _is_dense(value: Any) -> bool:
    is_tensor = isinstance(value, Tensor) and value.layout == torch.strided
    return is_tensor and not nn.parameter.is_lazy(value)


def _copy(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if _is_dense(value) and not isinstance(value, nn.Parameter):  # a weight has its own holder
        return value.detach().clone()
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        np.save(file := io.BytesIO(), value)
        return file.getvalue()
    if isinstance(value, randomness.GENERATORS):
        return {_GENERATOR: _copy(randomness.state_of(value))}
    if type(value) in (list, deque):
        return [_copy(each) for each in value]
    if type(value) is tuple:
        return tuple(_copy(each) for each in value)
    if isinstance(value, dict) and all(type(key) in _PLAIN for key in value):
        return {key: _copy(each) for key, each in value.items()}
    raise _NotState


def _restored(present: Any, copy: Any) -> Any:
    """`present` changed to equal `copy`, or a new object where it cannot be changed."""
    if isinstance(copy, Tensor):
        return _restored_tensor(present, copy)
    if isinstance(copy, bytes):
        array = np.load(io.BytesIO(copy))[()]
        return present if np.array_equal(present, array) else array
    if isinstance(copy, list | tuple):
        olds = list(present) if isinstance(present, list | tuple | deque) else []
        items = list(map(_restored, chain(olds, repeat(None)), copy))
        if not isinstance(present, list | deque):
            return type(copy)(items)
        if list(map(id, olds)) != list(map(id, items)):
            present.clear()
            present.extend(items)
        return present
    if isinstance(copy, dict) and _GENERATOR in copy:
        return randomness.with_state(present, *_restored(None, copy[_GENERATOR]))
    if isinstance(copy, dict):
        table = present if isinstance(present, dict) else {}
        for key in table.keys() - copy.keys():
            del table[key]
        put_back(table, copy)
        return table
    return copy


def _restored_tensor(present: Any, copy: Tensor) -> Tensor:
    if isinstance(present, Tensor) and (present.shape, present.dtype) == (copy.shape, copy.dtype):
        if present.is_cpu and copy.is_cpu and torch.equal(present, copy):
            return present  # it may be memory that is mapped read-only
        with suppress(RuntimeError):  # an expanded tensor cannot be written to
            return present.copy_(copy)
    return copy.clone()
