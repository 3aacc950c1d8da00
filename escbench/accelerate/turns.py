"""Several folds on one GPU, each on a thread and a stream of its own.

One fold at a time runs Python, with the global random generators set to its own state. It gives
up its turn only to wait for the GPU. So kernels overlap, and yet no fold can disturb another.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from escbench.training import randomness

_HOST = torch.device("cpu")
_turn = threading.Lock()
_streams: list[torch.cuda.Stream] = []  # idle ones, whose cached memory the next fold can reuse


@contextmanager
def own_turn(device: torch.device, seed: int) -> Iterator[None]:
    with _turn, ExitStack() as stack:
        stack.enter_context(randomness.preserved(_HOST))
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
            stream = next((s for s in _streams if s.device == device), None)
            if stream:
                _streams.remove(stream)
            stream = stream or torch.cuda.Stream(device)
            stack.callback(_streams.append, stream)
            stack.enter_context(torch.cuda.stream(stream))
            renew_generator(device)
        randomness.seed_all(seed)
        yield


def wait_for(device: torch.device) -> None:
    """Let other folds run until the device has done all that this one gave it."""
    if device.type != "cuda" or not _turn.locked():
        return
    finished = torch.cuda.current_stream().record_event()
    own = _generator(device).graphsafe_get_state()
    with randomness.preserved(_HOST):
        _turn.release()
        try:
            finished.synchronize()
        finally:
            _turn.acquire()
            _generator(device).graphsafe_set_state(own)


def renew_generator(device: torch.device) -> None:
    """Point the GPU's default generator at a new state, which only this fold's graph advances."""
    _generator(device).graphsafe_set_state(torch.Generator(device))


def _generator(device: torch.device) -> torch.Generator:
    torch.cuda.init()
    return torch.cuda.default_generators[device.index]
