"""A response: what a front end, a network or a recipe makes of a fixed test signal.

It shows a change that no source file does, such as that of a library or of a configuration file.
Machines round differently, so responses are compared with a tolerance.
"""

import math

Response = dict[str, list[float]]  # a few numbers for each thing that was tried

_TOLERANCE = 1e-3  # of a thing's own size
_NEGLIGIBLE = 1e-5


def differences(a: Response, b: Response) -> list[str]:
    """The things that both responses tried, and on which they disagree."""
    return [name for name in a if name in b and not _close(a[name], b[name])]


def _close(a: list[float], b: list[float]) -> bool:
    return len(a) == len(b) and math.dist(a, b) <= _TOLERANCE * math.hypot(*a) + _NEGLIGIBLE
