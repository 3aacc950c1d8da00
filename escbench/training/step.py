"""One training step, from sampling to the schedule, with no host synchronisation."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from escbench.data.views import MAIN, WAVEFORM, crop_together
from escbench.results.settings import Precision
from escbench.training import randomness, state
from escbench.training.examples import Examples
from escbench.training.fitting import Training
from escbench.training.front_end import InnerFrontEnd
from escbench.training.recipe import Batch, Recipe
from escbench.training.sampler import Sampler
from escbench.training.standardised import Standardised

_SETTLING_BATCHES = 4
_REHEARSED_EXAMPLES = 4


class Step:
    """Calling it trains on the next batch. All that changes between calls is in device tensors."""

    def __init__(
        self, network: Standardised, train: Examples, recipe: Recipe, training: Training
    ) -> None:
        self.network, self.recipe = network, recipe
        self.device, self.precision = training.device, training.precision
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

        self.labels = train.labels.to(self.device)
        self.one_hot = torch.eye(len(train.classes), device=self.device)
        self.plan = self.sampler.epoch(0).contiguous().to(self.device)
        self.done = torch.zeros(1, dtype=torch.long, device=self.device)
        self.totals = torch.zeros(2, device=self.device)  # of this epoch's losses and accuracies
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.precision == "float16")

        if any(map(nn.parameter.is_lazy, network.parameters())):
            network.train()(self.draw().views)  # gives lazy layers their weights
        self.front_end = InnerFrontEnd(self.device)
        if self.precision != "float32":
            try:
                self._find_front_end(_REHEARSED_EXAMPLES)
            except Exception:  # the network may train on whole batches only
                self._find_front_end(self.sampler.batch)

    def start(self) -> None:
        """Make the optimiser. The weights must have their final layout in memory."""
        self.optimizer = self.recipe.optimizer(self.network.module)
        groups = self.optimizer.param_groups
        factors = torch.tensor([self.recipe.schedule(at / self.steps) for at in range(self.steps)])
        rates = torch.stack([factors * float(each["lr"]) for each in groups], 1)
        self.rates = rates.to(self.device)
        self.rate = self.rates[0].clone()
        read_rates_from(self.rate, self.optimizer)

    def begin_epoch(self, number: int) -> None:
        self.plan.copy_(self.sampler.epoch(number), non_blocking=self.device.type == "cuda")
        self.done.fill_(number * self.sampler.steps)
        self.totals.zero_()

    def __call__(self) -> None:
        batch = self.draw()
        self.rate.copy_(self.rates.index_select(0, self.done)[0])
        streams, loss = self.forward(batch, self.precision)
        self.optimizer.zero_grad()
        self.scaler.scale(loss).backward()  # the scaler does nothing except in float16
        self.scaler.step(self.optimizer)
        self.scaler.update()
        with torch.no_grad():
            correct = streams[0].argmax(1) == batch.targets.argmax(1)
            self.totals += torch.stack([loss, correct.float().mean()])
            self.done += 1

    def forward(self, batch: Batch, precision: Precision) -> tuple[list[Tensor], Tensor]:
        """The logits of each of the network's outputs, and the sum of their losses."""
        dtype = torch.float16 if precision == "float16" else torch.bfloat16
        with (
            torch.autocast(self.device.type, dtype, precision != "float32", cache_enabled=False),
            self.front_end if self.front_end.found else nullcontext(),
        ):
            output = self.network(batch.views)
        streams = [each.float() for each in (output if isinstance(output, tuple) else [output])]
        loss = torch.stack([self.recipe.loss(each, batch.targets) for each in streams]).sum()
        return streams, loss

    @contextmanager
    def rehearsal(self, examples: int = _REHEARSED_EXAMPLES) -> Iterator[Batch]:
        """A few examples to train on. That leaves no trace in the network or the random state."""
        with randomness.preserved(self.device), state.undone(self._modules()):
            self.network.train()
            try:
                yield self.draw().first(examples)
            finally:
                self.network.zero_grad()

    def settle_batch_norms(self) -> None:
        """Replace moving averages with the statistics of a few training batches."""
        norms = [m for m in self.network.modules() if isinstance(m, _BatchNorm)]
        momenta = {norm: norm.momentum for norm in norms if norm.training and norm.momentum}
        if not momenta:
            return
        for count in range(1, 1 + min(_SETTLING_BATCHES, len(self.plan))):
            for norm in momenta:
                norm.momentum = 1 / count
            self.network(self.draw().views)  # with gradients, which a gradient penalty needs
            self.done += 1
        for norm, momentum in momenta.items():
            norm.momentum = momentum

    def state_holders(self) -> Iterator[state.Holder]:
        """The dictionaries that hold all that a step changes."""
        yield {"plan": self.plan, "done": self.done, "totals": self.totals}
        yield vars(self.scaler)
        yield from state.holders_of(self._modules())
        wrapped = [x for x in vars(self.optimizer).values() if isinstance(x, torch.optim.Optimizer)]
        for optimizer in (self.optimizer, *wrapped):
            groups = optimizer.param_groups
            # Asking creates what is missing, so it comes first: two snapshots must be alike.
            states = [optimizer.state[weight] for group in groups for weight in group["params"]]
            yield from (vars(optimizer), *groups, *states)

    def _find_front_end(self, examples: int) -> None:
        with self.rehearsal(examples) as batch, self.front_end:
            self.network(batch.views)

    def _modules(self) -> list[nn.Module]:
        roots = self.network, self.augmentations, self.recipe.loss
        return [each for root in roots if isinstance(root, nn.Module) for each in root.modules()]

    @torch.no_grad()
    def draw(self) -> Batch:
        """The next batch, augmented."""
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


def read_rates_from(rates: Tensor, optimizer: torch.optim.Optimizer) -> None:
    """Make each group's rate a view of `rates`, so that a schedule needs no Python."""
    for group, rate in zip(optimizer.param_groups, rates, strict=True):
        group["lr"] = rate
        if "capturable" in group and rates.is_cuda:
            group["capturable"] = True
