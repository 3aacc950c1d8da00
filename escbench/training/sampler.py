"""Which crops each step of an epoch trains on."""

import torch
from torch import Tensor

from escbench.data.views import MAIN
from escbench.digest import digest
from escbench.training.examples import Examples
from escbench.training.recipe import Recipe


class Sampler:
    """Every batch has one size: the last is filled by going round again."""

    def __init__(self, train: Examples, recipe: Recipe, seed: int) -> None:
        self.seed = seed
        self.length = train.length
        if recipe.sampling == "segments":
            self.spans, self.overhang = train.segments, 0
        else:
            self.length = max(1, round(recipe.crop * train.length))
            self.spans = self._by_duration(train)
            self.overhang = round(recipe.overhang * self.length)
        crops = len(self.spans)
        if recipe.sampling == "crops":
            crops = max(2, round(train.frames() / self.length))
        self.batch = min(recipe.batch, crops)
        self.steps = -(-crops // self.batch)
        self.span_labels = train.labels[self.spans[:, 0]] if recipe.balanced else None

    def epoch(self, number: int) -> Tensor:
        """[steps, 2, batch]: rows and starts. It depends on the seed and `number` alone."""
        random = torch.Generator().manual_seed(int(digest([self.seed, number]), 16))
        count = self.steps * self.batch
        if self.span_labels is None:
            order = _in_rounds(len(self.spans), count, random)
        else:
            order = _by_class(self.span_labels, count, random)
        rows, starts, stops = self.spans[order].T
        # A crop lies within a longer span, or holds a shorter one whole.
        earliest = torch.minimum(starts, stops - self.length) - self.overhang
        latest = torch.maximum(starts, stops - self.length) + self.overhang
        shifts = torch.rand(count, generator=random, dtype=torch.float64) * (latest - earliest + 1)
        plan = torch.stack([rows, earliest + shifts.long()])
        return plan.view(2, self.steps, self.batch).transpose(0, 1)

    @staticmethod
    def _by_duration(train: Examples) -> Tensor:
        """Each region once, or several times if it lasts as long as several typical clips."""
        typical = train.views[MAIN].lengths.cpu().median()
        repeats = (train.regions[:, 2] - train.regions[:, 1]) // typical
        return train.regions.repeat_interleave(repeats.clamp(min=1), dim=0)


def _in_rounds(size: int, count: int, random: torch.Generator) -> Tensor:
    """`count` numbers below `size`, in random order. None repeats until all have had a turn."""
    rounds = [torch.randperm(size, generator=random) for _ in range(count // size)]
    if left := count % size:
        rounds.append(torch.randperm(size, generator=random)[:left])
    return torch.cat(rounds)


def _by_class(labels: Tensor, count: int, random: torch.Generator) -> Tensor:
    """`count` places in `labels`. The classes take turns, and so do the members of each."""
    classes = labels.unique()
    turns = classes[_in_rounds(len(classes), count, random)]
    order = torch.empty(count, dtype=torch.long)
    for label in turns.unique():
        members, its_turns = (labels == label).nonzero()[:, 0], turns == label
        order[its_turns] = members[_in_rounds(len(members), int(its_turns.sum()), random)]
    return order
