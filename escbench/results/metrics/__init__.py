"""Metrics turn predictions into a score from 0 to 1, where more is better.

Each public module here defines one subclass of `Metric`, and gives it its name. A new metric is one
new file: its intervals, paired tests and places follow from its `score`.
"""

from functools import cache

from escbench.modules import class_in, module_names
from escbench.results.metrics._base import Metric

__all__ = ["BALANCED", "DEFAULT", "Metric", "every", "get", "names"]

DEFAULT = "accuracy"
BALANCED = "balanced-accuracy"  # shown beside any other score where classes are unbalanced


@cache
def names() -> list[str]:
    """The default first. Listing them imports none."""
    return module_names(__name__, first=DEFAULT)


@cache
def get(name: str) -> Metric:
    metric: Metric = class_in(__name__, name, Metric, names())(name)
    return metric


def every() -> list[Metric]:
    return [get(name) for name in names()]
