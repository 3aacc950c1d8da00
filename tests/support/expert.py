"""The loop that an expert writes by hand for one network on one GPU."""

import time

import torch
from torch import nn

from escbench.data.views import MAIN
from escbench_zoo.recipes.optimizers import decay_groups
from support.stopwatch import L2, RATE

_WARM_UPS = 3  # ordinary steps, before one is recorded


def expert_loop(task, device):
    """Data on the device, bf16, channels-last and fused Adam. Returns seconds and the accuracy.

    On a GPU the network is compiled, and each step is one CUDA graph.
    """
    on_gpu, steps = device.type == "cuda", task.epochs * task.steps
    network = task.network.to(device, memory_format=torch.channels_last).train()
    model = torch.compile(network) if on_gpu else network
    train, labels = _on_device(task.train, device), task.labels.to(device)

    start = time.perf_counter()
    # The order and the schedule are tables on the device, so that a step needs nothing of the host.
    rounds = -(-steps * task.batch // len(labels))
    order = torch.rand(rounds, len(labels), device=device).argsort(1).flatten()
    batches = order[: steps * task.batch].view(steps, task.batch)
    rates = RATE * (1 + torch.cos(torch.arange(steps, device=device) * torch.pi / steps)) / 2
    rate, done = rates[0].clone(), torch.zeros(1, dtype=torch.long, device=device)
    groups = decay_groups(network, 2 * L2)
    optimizer = torch.optim.Adam(groups, rate, fused=True, capturable=on_gpu)

    def step():
        rows = batches.index_select(0, done)[0]
        rate.copy_(rates.index_select(0, done)[0])
        views = {name: x[rows] for name, x in train.items()}
        optimizer.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, cache_enabled=False):
            loss = nn.functional.cross_entropy(model(views.pop(MAIN), **views), labels[rows])
        loss.backward()
        optimizer.step()
        done.add_(1)

    advance, taken = (_recorded(step), _WARM_UPS) if on_gpu else (step, 0)
    for _ in range(steps - taken):
        advance()
    assert done.item() == steps  # which also waits for a GPU
    seconds = time.perf_counter() - start

    network.eval()
    test, logits = _on_device(task.test, device), []
    for rows in torch.arange(len(test[MAIN])).split(task.batch):
        views = {name: x[rows] for name, x in test.items()}
        with torch.no_grad():
            logits.append(network(views.pop(MAIN), **views).cpu())
    return seconds, task.accuracy(torch.cat(logits))


def _on_device(views, device):
    return {name: x.to(device, memory_format=torch.channels_last) for name, x in views.items()}


def _recorded(step):
    """Takes the first steps on a side stream, as a capture requires, and returns a replay."""
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(_WARM_UPS):
            step()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        step()
    return graph.replay
