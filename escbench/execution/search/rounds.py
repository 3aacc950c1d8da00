"""Which trials to run next, when to prune them, and which one wins.

Trials come in rounds. All that happens in a round follows from the seed and from the rounds before
it, so neither the number of workers nor the order in which trials finish can change a result.
"""

import math
import statistics
from collections.abc import Sequence

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from escbench.digest import digest
from escbench.errors import UserError
from escbench.execution.search.space import Alternatives, Range, Space
from escbench.results.tuning import Options, Trial, Tuning

_MOST_ROUNDS = 6
_SMALLEST_ROUND = 4
_RANDOM_TRIALS = 8  # before Optuna's model of the scores takes over
_FEWEST_FOR_A_BAR = 4
_MOST_REDRAWS = 1000


def next_round(space: Space, earlier: Sequence[Trial], seed: int) -> list[Options]:
    """The options of the next trials, none of them tried before. Empty when the search is over."""
    size = max(_SMALLEST_ROUND, math.ceil(space.trials / _MOST_ROUNDS))
    distributions = {key: _distribution(each) for key, each in space.dimensions.items()}
    # Every fold draws from the same seed, so their first trials share their features.
    round_seed = int(digest([seed, len(earlier)]), 16) % 2**32
    sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=round_seed)
    study = _study(sampler)
    study.add_trials(_for_optuna(trial, space, distributions) for trial in earlier)
    at_random = _study(optuna.samplers.RandomSampler(round_seed))

    tried = [trial.options for trial in earlier]
    while len(tried) < min(len(earlier) + size, space.trials):
        options = _options(study.ask(distributions), space)
        for _ in range(_MOST_REDRAWS):
            if options not in tried:
                break
            options = _options(at_random.ask(distributions), space)
        tried.append(options)
    return tried[len(earlier) :]


def pruning_bars(earlier: Sequence[Trial]) -> list[float]:
    """The accuracy that a trial needs at each check: the median of the completed trials."""
    checks = [trial.checks for trial in earlier if trial.state == "complete"]
    if len(checks) < _FEWEST_FOR_A_BAR:
        return []
    return [statistics.median(each) for each in zip(*checks, strict=False)]


def conclude(space: Space, trials: Sequence[Trial]) -> Tuning:
    """The most accurate trial wins; among equals, the one with the lowest loss, then the first."""
    if not (complete := [trial for trial in trials if trial.state == "complete"]):
        raise UserError(f"Every trial failed. The first: {trials[0].error}")
    best = min(complete, key=lambda trial: (-(trial.accuracy or 0), trial.loss))
    parts = space.parts_with(best.options)
    return Tuning(chosen=best.options, parts=parts, trials=list(trials), optuna=optuna.__version__)


def _study(sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # or it announces each study
    try:
        return optuna.create_study(direction="maximize", sampler=sampler)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _distribution(dimension: Range | Alternatives) -> BaseDistribution:
    if isinstance(dimension, Alternatives):  # by their places, since Optuna takes no lists
        return CategoricalDistribution(range(len(dimension.values)))
    if dimension.is_whole:
        return IntDistribution(int(dimension.low), int(dimension.high), dimension.is_logarithmic)
    return FloatDistribution(dimension.low, dimension.high, dimension.is_logarithmic)


def _options(asked: optuna.Trial, space: Space) -> Options:
    drawn = asked.params
    return {
        key: each.rounded(drawn[key]) if isinstance(each, Range) else each.values[drawn[key]]
        for key, each in space.dimensions.items()
    }


def _for_optuna(
    trial: Trial, space: Space, distributions: dict[str, BaseDistribution]
) -> FrozenTrial:
    """A failed trial counts as pruned at once, which steers later ones away from its options."""
    values = trial.options
    return optuna.trial.create_trial(
        state=TrialState.COMPLETE if trial.state == "complete" else TrialState.PRUNED,
        value=trial.accuracy,
        intermediate_values=dict(enumerate(trial.checks)),
        params={
            key: values[key] if isinstance(each, Range) else each.values.index(values[key])
            for key, each in space.dimensions.items()
        },
        distributions=distributions,
    )
