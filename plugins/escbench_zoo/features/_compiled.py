"""Code that numba compiles, librosa's and ours, is slow to load. It is imported only when used."""

import functools
import os
import tempfile
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def uses_numba(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Lets a function import such code even where numba can write to none of its cache folders."""

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except RuntimeError as error:
            if "no locator available" not in str(error):
                raise
        from numba.core import config

        os.environ["NUMBA_CACHE_DIR"] = _private_folder().name
        config.reload_config()
        return function(*args, **kwargs)

    return call


@functools.cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    """It is removed when the process ends."""
    return tempfile.TemporaryDirectory(prefix="escbench-numba-", ignore_cleanup_errors=True)
