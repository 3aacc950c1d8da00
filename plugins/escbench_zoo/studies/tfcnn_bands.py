"""TFCNN's analysis of frequency bands: Figures 1 and 2, Tables 1 and 2."""

from collections.abc import Iterator
from functools import partial

import torch

import escbench
from escbench_zoo.augment.bands import TABLE_1, BandMasks, activation
from escbench_zoo.citations import TFCNN
from escbench_zoo.recipes.band_masks import CHOICES

NONE, INACTIVE, ACTIVE = "No mask", "Inactive masked", "Active masked"
TABLE_2 = {  # the classes in Table 1's order, then their average
    NONE: (91.5, 90.9, 86.3, 88.0, 90.1, 92.8, 94.7, 91.0, 93.3, 89.1, 90.8),
    INACTIVE: (90.0, 88.3, 82.1, 85.2, 82.9, 93.9, 91.2, 85.6, 90.7, 84.7, 87.4),
    ACTIVE: (77.2, 82.8, 75.5, 76.6, 72.8, 76.9, 84.9, 80.6, 79.4, 76.6, 78.3),
}
_EXAMPLES = 6


@escbench.study("tfcnn-bands", title="TFCNN's frequency bands", citation=TFCNN, choices=CHOICES)
def tfcnn_bands(dataset: str) -> escbench.Study:
    """Whether a class's active bands matter more to TFCNN's backbone than its inactive ones."""

    def row(label: str, recipe: str | None, *beats: str) -> escbench.Row:
        *by_class, average = TABLE_2[label]
        return escbench.Row(
            label,
            attention="none",
            recipe=recipe,
            beats=beats,
            reported={"urbansound8k": average},
            reported_classes={"urbansound8k": dict(zip(TABLE_1, by_class, strict=True))},
        )

    rows = [
        row(NONE, None, ACTIVE),
        row(INACTIVE, "band-masks[bands=inactive]", ACTIVE),
        row(ACTIVE, "band-masks[bands=active]"),
    ]
    return escbench.Study(
        "tfcnn", rows, source="TFCNN's Table 2", exhibits=partial(exhibits, dataset)
    )


def exhibits(
    dataset: str, train: escbench.Examples
) -> Iterator[escbench.Listing | escbench.Picture]:
    A, classes = activation(train), list(train.classes)
    origin = "From the clips that the first fold trains on."
    note = f"Each class's mean standardised log-mel, as in TFCNN's Figure 1. {origin}"
    units = escbench.units_of(train.views["main"].feature)
    yield escbench.Profiles(A, classes, units, title="Activation profiles", note=note)

    masks = {INACTIVE: BandMasks("inactive", dataset), ACTIVE: BandMasks("active", dataset)}
    for each in masks.values():
        each.fit(A, classes)
    rows = [
        [
            classes[label],
            f"{threshold:.2f}",
            "/".join(map(str, lengths)),
            *(_places(each.counts[label, : len(lengths)].tolist()) for each in masks.values()),
        ]
        for label, (threshold, lengths) in enumerate(masks[ACTIVE].settings(A, classes))
    ]
    header = ["", "threshold", "mask lengths", "inactive places", "active places"]
    source = "The paper's Table 1" if masks[ACTIVE].printed else "Derived from the profiles"
    note = f"{source}. A place is a band at which a mask may start; with none, it is left out."
    yield escbench.Listing("Masks", header, rows, f"{note} {origin}")

    present = train.labels.unique()
    labels = present[torch.linspace(0, len(present) - 1, min(len(present), _EXAMPLES)).long()]
    first = (train.segment_labels == labels[:, None]).long().argmax(1)
    X = train.inputs(train.segments[first])["main"]
    mean, deviation = train.views["main"].feature.moments(train.sample()["main"])
    maps = {NONE: (X - mean) / deviation}
    for name, each in masks.items():
        middle = torch.full(each.counts[labels].shape, 0.5)
        maps[name] = maps[NONE].masked_fill(each.hidden(labels, middle), 0)
    yield escbench.Maps(
        {name: x[:, 0] for name, x in maps.items()},
        [classes[label] for label in labels],
        one_scale=True,
        units=units,
        title="Masked bands",
        note=f"Each mask at the middle one of its places, as in TFCNN's Figure 2. {origin}",
    )


def _places(counts: list[int]) -> str:
    return "/".join(str(count or "none") for count in counts)
