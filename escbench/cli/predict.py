from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TextIO

import click

import escbench
from escbench.cli import _options
from escbench.report.events import FORMATS, check_format
from escbench.report.formats import comma_separated
from escbench.report.wording import plural
from escbench.results.portable import printable

if TYPE_CHECKING:
    from escbench.data.audio import BadAudio
    from escbench.data.recording import Audio

_CSV = "path", "label", "probability", "seconds", "heard"


@click.command("predict")
@click.argument("run")
@click.argument("audio", nargs=-1, required=True)
@click.option("--fold", type=int, help="Use this fold's model. [default: the mean of all folds]")
@click.option("--top", type=click.IntRange(min=1), default=1, help="Show this many labels.")
@click.option("--timeline", is_flag=True, help="Also label each clip-length window.")
@click.option(
    "--min-probability",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="P",
    help="Give no label, and no event, below this probability.",
)
@click.option("--events", is_flag=True, help="List the sounds in long recordings, with times.")
@click.option(
    "--margin",
    type=click.FloatRange(min=0),
    metavar="DB",
    help="How far above the noise floor an event must be. [default: 10]",
)
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="Print a table. raven and audacity imply --events. [default for events: csv]",
)
@_options.as_json
@_options.device
@_options.plugins
@_options.home
def command(
    run: str,
    audio: tuple[str, ...],
    top: int,
    timeline: bool,
    min_probability: float,
    events: bool,
    margin: float | None,
    format: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Label audio files with a trained model, or find the events in them.

    RUN is an id, a unique prefix of one, an unambiguous model name or a .safetensors file. AUDIO
    is a file or a folder. Bad files are named at the end, and make the exit status 1.
    """
    events = events or format in ("raven", "audacity")
    if as_json and format:
        raise click.UsageError("Give either --json or --format.")
    if (events or format) and (timeline or top > 1):
        raise click.UsageError("Events and tables have one label a row. Omit --top and --timeline.")
    if margin is not None and not events:
        raise click.UsageError("--margin is for events. Add --events.")

    from escbench.accelerate.heap import keep_freed_memory
    from escbench.models.events import MARGIN
    from escbench.workflows.predict import without_folders

    keep_freed_memory()
    paths, output = without_folders(audio), sys.stdout
    check_format(format or "csv", len(paths))
    results: Sequence[escbench.EventList | escbench.Prediction]
    with _options.plugins_aside():
        model = escbench.load_model(run, **options)
        if events:
            margin = MARGIN if margin is None else margin
            found, faults = _find_events(model, paths, margin, min_probability)
            results, table = found, escbench.event_table(found, format or "csv")
        else:
            outcomes = model.outcomes(paths, None, top, timeline, min_probability)
            labelled, faults = _label(outcomes, len(paths), None if as_json or format else output)
            results, table = labelled, comma_separated(list(map(_row, labelled)), _CSV)
    if as_json:
        _options.print_json([asdict(each) for each in results])
    elif events or format:
        click.echo(table, nl=False)
    if faults:
        raise click.ClickException("\n".join(printable(str(fault)) for fault in faults))


def _find_events(
    model: escbench.Predictor, paths: Sequence[Audio], margin: float, min_probability: float
) -> tuple[list[escbench.EventList], list[BadAudio]]:
    from escbench.data.audio import BadAudio
    from escbench.terminal import say

    results, faults = [], []
    for number, path in enumerate(paths, 1):
        try:
            found = model.events(path, margin=margin, min_probability=min_probability)
        except BadAudio as fault:
            faults.append(fault)
            continue
        results.append(found)
        place = f"[{number}/{len(paths)}] " * (len(paths) > 1)
        count = plural(len(found.events), "event")
        say(printable(f"{place}{path}: {count}, noise floor {found.noise_floor:.0f} dB"))
    return results, faults


def _label(
    outcomes: Iterable[escbench.Prediction | BadAudio], total: int, output: TextIO | None
) -> tuple[list[escbench.Prediction], list[BadAudio]]:
    """Shows progress, and prints each prediction to `output` as it comes."""
    from escbench.terminal import progress_bars

    results, faults = [], []
    with progress_bars() as bars:
        for outcome in bars.track(outcomes, total, description="Labelling"):
            if not isinstance(outcome, escbench.Prediction):
                faults.append(outcome)
                continue
            results.append(outcome)
            text = "\n".join(map(printable, _lines(outcome)))
            if output and output.isatty() and not bars.disable:
                bars.console.print(text, soft_wrap=True)  # above the bar, and not through it
            elif output:
                click.echo(text, output)
    return results, faults


def _row(result: escbench.Prediction) -> dict[str, object]:
    probability = "" if result.probability is None else round(result.probability, 4)
    texts = printable(result.path or ""), printable(result.label or "")
    return dict(zip(_CSV, [*texts, probability, result.seconds, result.heard], strict=True))


def _lines(result: escbench.Prediction) -> list[str]:
    if not result.top:
        return [f"{result.path}: no label (silent in mono)"]
    guesses = ", ".join(f"{each.label} {each.probability:.1%}" for each in result.top)
    answer = f"no label ({guesses})" if result.label is None else guesses
    heard, seconds = f"{result.heard:.1f}", f"{result.seconds:.1f}"
    part = f"  (heard {heard} s of {seconds} s)" * (heard != seconds)
    lines = [f"{result.path}: {answer}{part}"]
    for each in result.timeline or ():
        answer = "no label" if each.label is None else f"{each.label} {each.probability:.1%}"
        lines.append(f"  {_clock(each.start)} to {_clock(each.end)}  {answer}")
    return lines


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes:2}:{tenths / 10:04.1f}"
