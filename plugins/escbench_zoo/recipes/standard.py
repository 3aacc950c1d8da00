import escbench
from escbench_zoo.augment.masks import Masks
from escbench_zoo.augment.mixup import Mixup
from escbench_zoo.recipes.optimizers import adamw
from escbench_zoo.recipes.schedules import one_cycle


@escbench.recipe("standard")
def standard(
    lr: float = 1e-3,
    decay: float = 0.05,
    batch: int = 32,
    mixup: float = 0.3,
    mask: float = 0.15,
    balanced: bool = False,
) -> escbench.Recipe:
    """Equal training for any network: AdamW, one cycle, random crops, mixup and masks.

    An epoch's crops add up to the duration of the training audio, whatever the model's input.
    `balanced` draws every class equally often, for data with rare classes.
    """
    return escbench.Recipe(
        epochs=60,
        batch=batch,
        optimizer=adamw(lr, decay),
        schedule=one_cycle(),
        sampling="crops",
        augment=[*([Mixup(mixup)] if mixup else []), *([Masks(mask, mask)] if mask else [])],
        balanced=balanced,
    )
