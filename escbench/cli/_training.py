"""The options of every command that trains."""

import click

from escbench.cli import _options


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(part) for part in text.split(",") if part.strip()]
    except ValueError:
        raise click.BadParameter("Write whole numbers with commas between, such as 1,2.") from None


def _pairs(context: click.Context, option: click.Parameter, texts: list[str]) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise click.BadParameter("Write KEY=VALUE, such as partition=gpu.")
    pairs = dict(text.split("=", 1) for text in texts)
    if len(pairs) < len(texts):
        raise click.BadParameter("A key is given twice. Give each once.")
    return pairs


RECIPE_HELP = "paper, standard or another recipe. [default: the model's own]"

execution_options = _options.combined(
    _options.device,
    click.option(
        "--executor",
        type=click.Choice(["local", "inline", "slurm"]),
        default="local",
        help="Worker processes, this process (for debugging), or a cluster.",
    ),
    click.option("--workers", type=int, help="Folds at once: on the CPU, or on each GPU."),
    click.option("--threads", type=int, help="Threads for each fold on a CPU."),
    click.option(
        "--slurm",
        multiple=True,
        callback=_pairs,
        metavar="KEY=VALUE",
        help="A setting of each Slurm job, such as partition=gpu. Repeatable.",
    ),
    _options.plugins,
    _options.data,
    _options.home,
    _options.cache,
)
resource_options = _options.combined(
    click.option("--epochs", type=int, help="Replace the recipe's number of epochs."),
    click.option("--folds", callback=_numbers, metavar="1,2", help="Run these folds only."),
    click.option(
        "--seeds", callback=_numbers, default="0", metavar="0,1,2", help="One run for each."
    ),
    click.option(
        "--precision",
        type=click.Choice(["auto", "float32", "bf16", "float16"]),
        default="auto",
        help="Of training. auto takes bf16 where the hardware has it.",
    ),
    execution_options,
)
training_options = _options.combined(click.option("--recipe", help=RECIPE_HELP), resource_options)
