"""The random generators that plugins draw from: the global ones, and their own."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

GENERATORS = (torch.Generator, np.random.Generator, np.random.RandomState, random.Random)


def seed_host(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)


def seed_all(seed: int) -> None:
    seed_host(seed)
    torch.manual_seed(seed)  # the devices' generators too


def get_state(device: torch.device) -> dict[str, Any]:
    name, keys, *rest = np.random.get_state()
    state = {
        "python": random.getstate(),
        "numpy": (name, np.asarray(keys).tolist(), *rest),
        "cpu": torch.get_rng_state(),
    }
    if device.type != "cpu":
        state["device"] = torch.get_device_module(device).get_rng_state(device)
    return state


def set_state(device: torch.device, state: dict[str, Any]) -> None:
    random.setstate(state["python"])
    np.random.set_state(state["numpy"])
    torch.set_rng_state(state["cpu"].cpu())
    if device.type != "cpu":
        torch.get_device_module(device).set_rng_state(state["device"].cpu(), device)


@contextmanager
def preserved(device: torch.device) -> Iterator[None]:
    """Whatever is drawn inside, later draws are as if it had not been."""
    state = get_state(device)
    try:
        yield
    finally:
        set_state(device, state)


def state_of(generator: Any) -> tuple[str, Any]:
    """The kind and the state of one of `GENERATORS`. A torch generator's kind is its device."""
    if isinstance(generator, torch.Generator):
        return str(generator.device), generator.get_state().numpy()
    if isinstance(generator, np.random.Generator):
        return "numpy", generator.bit_generator.state
    if isinstance(generator, np.random.RandomState):
        return "numpy-legacy", generator.get_state(legacy=False)
    return "python", generator.getstate()


def with_state(generator: Any, kind: str, state: Any) -> Any:
    """The generator in that state. It is None if its layer has not made it yet."""
    if kind == "python":
        generator = generator or random.Random()
        generator.setstate(state)
    elif kind == "numpy-legacy":
        generator = generator or np.random.RandomState()
        generator.set_state(state)
    elif kind == "numpy":
        generator = generator or np.random.Generator(getattr(np.random, state["bit_generator"])())
        generator.bit_generator.state = state
    else:
        generator = generator or torch.Generator(kind)
        generator.set_state(torch.from_numpy(state))
    return generator
