"""All of a fit's state as one value: for checkpoints, and for undoing a CUDA graph's trial."""

from typing import Any

from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from escbench.training import randomness, state
from escbench.training.step import Step

Snapshot = dict[str, Any]


def take(step: Step) -> Snapshot:
    holders = [state.copy_of(holder) for holder in step.state_holders()]
    return {"holders": holders, "random": randomness.get_state(step.device)}


def restore(step: Step, snapshot: Snapshot) -> None:
    for holder, copies in zip(step.state_holders(), snapshot["holders"], strict=True):
        state.put_back(holder, copies)
    randomness.set_state(step.device, snapshot["random"])


def host_part(snapshot: Snapshot) -> object:
    """What Python holds, and a replayed graph therefore never advances."""
    values = tree_map_only(Tensor, lambda _: None, snapshot["holders"])
    random = snapshot["random"]
    return values, random["python"], random["numpy"], random["cpu"].tolist()


def tensors(snapshot: Snapshot) -> list[Tensor]:
    return [value for value in tree_leaves(snapshot["holders"]) if isinstance(value, Tensor)]
