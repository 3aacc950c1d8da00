"""One training step, from sampling to the schedule, with no host synchronisation."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from escbench.data.views import MAIN, WAVEFORM, crop_together
from escbench.training.examples import Examples
from escbench.training.fitting import Training
from escbench.training.recipe import Batch, Recipe
from escbench.training.sampler import Sampler
from escbench.training.standardised import Standardised

_SETTLING_BATCHES = 4


class Step:
    """Calling it trains on the next batch. All that changes between calls is in device tensors."""

    def __init__(
        self, network: Standardised, train: Examples, recipe: Recipe, training: Training
    ) -> None:
        self.network, self.recipe = network, recipe
        self.device, self.bf16 = training.device, training.precision == "bf16"
        self.views = train.views
        self.features = {name: view.feature for name, view in train.views.items()}
        self.sampler = Sampler(train, recipe, training.seed)
        self.steps = recipe.epochs * self.sampler.steps

        self.augmentations = nn.ModuleList([*recipe.augment_waveforms, *recipe.augment])
        for augmentation in (*recipe.augment_waveforms, *recipe.augment):
            augmentation.prepare(train)
        self.augmentations.to(self.device)
        if recipe.augment_waveforms:
            self.features = {k: copy.deepcopy(f).to(self.device) for k, f in self.features.items()}

        self.optimizer = recipe.optimizer(network.module)
        groups = self.optimizer.param_groups
        factors = torch.tensor([recipe.schedule(at / self.steps) for at in range(self.steps)])
        self.rates = torch.stack([factors * float(each["lr"]) for each in groups], 1).to(
            self.device
        )
        self.rate = self.rates[0].clone()
        for group, rate in zip(groups, self.rate, strict=True):
            group["lr"] = rate
            if "capturable" in group and self.device.type == "cuda":
                group["capturable"] = True

        self.labels = train.labels.to(self.device)
        self.one_hot = torch.eye(len(train.classes), device=self.device)
        self.plan = self.sampler.epoch(0).contiguous().to(self.device)
        self.done = torch.zeros(1, dtype=torch.long, device=self.device)
        self.totals = torch.zeros(2, device=self.device)  # of this epoch's losses and accuracies

    def begin_epoch(self, number: int) -> None:
        self.plan.copy_(self.sampler.epoch(number), non_blocking=self.device.type == "cuda")
        self.done.fill_(number * self.sampler.steps)
        self.totals.zero_()

    def __call__(self) -> None:
        batch = self._draw()
        self.rate.copy_(self.rates.index_select(0, self.done)[0])
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16, cache_enabled=False):
            output = self.network(batch.views)
        streams = [each.float() for each in (output if isinstance(output, tuple) else [output])]
        loss = torch.stack([self.recipe.loss(each, batch.targets) for each in streams]).sum()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        with torch.no_grad():
            correct = streams[0].argmax(1) == batch.targets.argmax(1)
            self.totals += torch.stack([loss, correct.float().mean()])
            self.done += 1

    @torch.no_grad()
    def settle_batch_norms(self) -> None:
        """Replace the running statistics with those of a few training batches."""
        norms = [m for m in self.network.modules() if isinstance(m, _BatchNorm) and m.training]
        momenta = [norm.momentum for norm in norms]
        for count in range(1, 1 + min(_SETTLING_BATCHES, len(self.plan)) * bool(norms)):
            for norm in norms:
                norm.momentum = 1 / count
            self.network(self._draw().views)
            self.done += 1
        for norm, momentum in zip(norms, momenta, strict=True):
            norm.momentum = momentum

    def state_holders(self) -> Iterator[dict[str, Any]]:
        """The dictionaries whose tensors and plain numbers are all that a step changes."""
        yield {"plan": self.plan, "done": self.done, "totals": self.totals}
        for module in (*self.network.modules(), *self.augmentations.modules()):
            yield module._parameters
            yield module._buffers
            yield vars(module)
        for group in self.optimizer.param_groups:
            yield group
            for parameter in group["params"]:
                yield self.optimizer.state[parameter]

    @torch.no_grad()
    def _draw(self) -> Batch:
        rows, starts = self.plan.index_select(0, self.done % len(self.plan))[0]
        crops = crop_together(self.views, rows, starts, self.sampler.length)
        batch = Batch(
            views={name: crop.to(self.device) for name, crop in crops.items()},
            targets=self.one_hot[self.labels[rows]],
            features=self.features,
            means={name: self.network.mean(name) for name in crops},
        )
        if self.recipe.augment_waveforms:
            batch = self._from_augmented_waveforms(batch)
        for augmentation in self.recipe.augment:
            batch = augmentation(batch)
        return batch

    def _from_augmented_waveforms(self, batch: Batch) -> Batch:
        source = WAVEFORM if WAVEFORM in batch.views else MAIN
        waveforms = Batch(
            views={MAIN: batch.views[source]},
            targets=batch.targets,
            features={MAIN: batch.features[source]},
            means={MAIN: batch.means[source]},
        )
        for augmentation in self.recipe.augment_waveforms:
            waveforms = augmentation(waveforms)
        samples: Tensor = waveforms.views[MAIN].flatten(1)
        changed = batch.map(lambda name, x: self.features[name](samples)[..., : x.shape[-1]])
        return replace(changed, targets=waveforms.targets)
