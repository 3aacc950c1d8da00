import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from escbench.deploy.fourier import FourierByProducts
from escbench_zoo.features._median import running_median
from escbench_zoo.features._traced_median import traced_median


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


@given(
    size=st.sampled_from([2, 7, 64, 97, 255, 400, 1024]),
    hop=st.sampled_from([None, 1, 16, 100, 2000]),
    narrow=st.booleans(),
    batch=st.sampled_from([(), (1,), (3,)]),
    center=st.booleans(),
    pad_mode=st.sampled_from(["constant", "reflect"]),
    normalized=st.booleans(),
)
def test_the_products_give_torchs_transform(size, hop, narrow, batch, **options):
    hop, window = hop or (None if size > 4 else 1), torch.hamming_window(size - narrow * size // 3)
    arguments = noise(*batch, 1300), size, hop, len(window), window
    expected = torch.stft(*arguments, **options, return_complex=True)
    with FourierByProducts():
        found = torch.stft(*arguments, **options, return_complex=True)
        parts = found.real, found.imag, found.abs(), found.real.square()
    wanted = expected.real, expected.imag, expected.abs(), expected.real.square()
    torch.testing.assert_close((found, *parts), (expected, *wanted), rtol=1e-4, atol=1e-4)


def test_a_spectrum_that_is_changed_in_place_gives_its_new_parts():
    def doubled():
        spectrum = torch.stft(noise(300), 64, window=torch.hann_window(64), return_complex=True)
        spectrum *= 2
        return spectrum.abs()

    with FourierByProducts():
        found = doubled()
    torch.testing.assert_close(found, doubled())


@pytest.mark.parametrize("kernel", [3, 5, 17, 31, 45])
@pytest.mark.parametrize("rows", [1, 4, 60])
def test_the_traced_median_is_the_compiled_one(kernel, rows):
    maps = noise(2, rows, 9).round(decimals=1)
    assert (traced_median(maps, kernel).numpy() == running_median(maps.numpy(), kernel)).all()
