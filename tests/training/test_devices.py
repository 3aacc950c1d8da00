"""The choice of device and precision, with stand-ins for GPUs."""

import pytest
import torch

import escbench
from escbench.training.devices import choose_devices, choose_precision

WHEEL = ["sm_75", "sm_80", "sm_90a", "sm_100", "compute_100"]


@pytest.fixture
def cards(monkeypatch):
    def install(*capabilities, driver_works=True, targets=WHEEL):
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
        monkeypatch.setattr(torch.cuda, "is_available", lambda: driver_works)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: targets)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda gpu: "Tesla")
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda g: capabilities[g.index])

    return install


@pytest.mark.parametrize(
    ("capability", "driver_works", "why"),
    [((9, 0), False, "driver may be too old"), ((6, 0), True, "sm_60"), ((7, 0), True, "sm_70")],
)
def test_a_card_that_torch_cannot_use_gives_the_cpu_and_why(
    cards, capability, driver_works, why, capsys
):
    cards(capability, driver_works=driver_works)
    assert choose_devices("auto") == [torch.device("cpu")]
    assert why in capsys.readouterr().err
    with pytest.raises(escbench.UserError, match=why):
        choose_devices("cuda")


def test_later_cards_of_a_generation_and_of_the_future_are_used(cards):
    cards((7, 5), (7, 0), (8, 9), (9, 0), (12, 0))
    assert [gpu.index for gpu in choose_devices("auto")] == [0, 2, 3, 4]


def test_an_amd_card_is_used(cards):
    cards((9, 4), targets=["gfx942"])
    assert choose_devices("cuda:0") == [torch.device("cuda", 0)]


def test_auto_is_bf16_only_with_the_instructions_and_never_float16(cards, monkeypatch):
    cards((7, 5), (8, 0))
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True, "avx512_f": True})
    devices = map(torch.device, ("cpu", "cuda:0", "cuda:1"))
    assert [choose_precision("auto", each) for each in devices] == ["float32", "float32", "bf16"]
