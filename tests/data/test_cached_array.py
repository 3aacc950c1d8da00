import numpy as np
import pytest

import escbench

ARRAY = np.arange(6.0).reshape(2, 3)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ESCBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_an_array_is_computed_once_for_each_key_until_the_cache_is_freed():
    assert (escbench.cached_array("a", ARRAY.copy) == ARRAY).all()
    assert (escbench.cached_array("a", pytest.fail) == ARRAY).all()
    assert (escbench.cached_array("b", lambda: -ARRAY) == -ARRAY).all()
    assert escbench.free_disk("cache") > 0
    assert (escbench.cached_array("b", ARRAY.copy) == ARRAY).all()


def test_a_flipped_bit_anywhere_never_changes_the_array(cache):
    escbench.cached_array("a", ARRAY.copy)
    (file,) = cache.rglob("*.npz")
    whole = file.read_bytes()
    for place in range(0, len(whole), 3):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        assert (escbench.cached_array("a", ARRAY.copy) == ARRAY).all()


def test_a_cache_that_cannot_be_written_is_no_fault(cache):
    cache.write_text("a file is in its way")
    assert (escbench.cached_array("a", ARRAY.copy) == ARRAY).all()
