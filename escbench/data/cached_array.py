"""Small arrays that are slow to make, such as a library's filter banks, kept between commands."""

import io
import zipfile
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from escbench.digest import digest
from escbench.files import atomic_writer
from escbench.folders import Folders


def cached_array(key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """`compute()`, from the default cache folder if it was called with this `key` before.

    `key` is a JSON value that holds all that the array depends on, a library's version included.
    """
    path = Folders.resolve().cache / "features" / f"{digest(key)}.npz"
    # An absent or damaged file raises errors of many kinds. `read` verifies its checksum.
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        return np.load(io.BytesIO(archive.read("array.npy")))
    array = compute()
    with suppress(OSError), atomic_writer(path) as file:  # the folder may be read-only
        np.savez(file, array=array)
    return array
