"""How many folds a GPU's memory holds at once, worked out on the CPU before they start."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from escbench.data.cache import SHARE_OF_GPU
from escbench.execution.jobs import Job
from escbench.execution.planned import Planned
from escbench.models.network import Network
from escbench.training import randomness

_USABLE = 0.8  # of the free memory; the rest is for kernels' workspaces and for fragmentation
_STEP = 4  # times its activations, which covers the peaks that the leaderboard's runs recorded
_EXAMPLES = 2  # the fewest that batch norm trains on


class Footprint(NamedTuple):
    """The bytes of one fold's network."""

    weights: int
    activations: int  # that a batch keeps for its backward pass

    @property
    def training(self) -> int:
        """Held throughout: weights, gradients, an optimiser's two moments, the best weights."""
        return 5 * self.weights + _STEP * self.activations

    @property
    def starting(self) -> int:
        """Held besides while a CUDA graph is tried, which folds do one at a time.

        That takes three snapshots of the weights and moments, and steps outside the graph.
        """
        return 9 * self.weights + _STEP * self.activations


def folds_that_fit(fold: Footprint, features: int, free: int) -> int:
    """At least one. The folds share the `features`, which stay on the host if they are large."""
    room = _USABLE * free - fold.starting - (features if features <= SHARE_OF_GPU * free else 0)
    return max(1, int(room // max(1, fold.training)))


def room_for(jobs: Sequence[Job], device: torch.device) -> int:
    """How many of these jobs may share the card, if each needs as much as the largest."""
    designs = {job.run.settings.model_dump_json(): job.run for job in jobs}
    largest = max(map(footprint, designs.values()), key=lambda each: each.training)
    files = {entry.file("f32") for job in jobs for entry in job.views.values()}
    features = sum(file.stat().st_size for file in files)
    return folds_that_fit(largest, features, free_bytes(device))


def free_bytes(device: torch.device) -> int:
    """What torch has kept from earlier jobs counts as free."""
    kept = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + kept


def footprint(run: Planned) -> Footprint:
    """From one forward pass of two examples. It is zero for a model that is not one network."""
    if not (recipe := run.recipe()):
        return Footprint(0, 0)
    pipeline, saved = run.pipeline(), {}

    def note(tensor: Tensor) -> None:
        saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

    with randomness.preserved(torch.device("cpu")):
        network = pipeline.classifier(len(run.dataset.classes))
        if not isinstance(network, Network):
            return Footprint(0, 0)
        network.assume_standard(pipeline.shapes)
        views = {name: torch.randn(_EXAMPLES, *shape) for name, shape in pipeline.shapes.items()}
        with torch.autograd.graph.saved_tensors_hooks(note, lambda _: torch.empty(0)):
            network.standardised.train()(views)
    weights = {each.untyped_storage().data_ptr(): each.nbytes for each in network.state().values()}
    in_float32 = sum(each.nbytes() for address, each in saved.items() if address not in weights)
    share = recipe.crop * (1 if run.settings.precision == "float32" else 0.5)
    return Footprint(sum(weights.values()), round(in_float32 / _EXAMPLES * recipe.batch * share))
