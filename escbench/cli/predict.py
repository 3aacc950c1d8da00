from __future__ import annotations

import sys
from dataclasses import asdict
from typing import Any

import click

import escbench
from escbench.cli import _options
from escbench.results.portable import printable


@click.command("predict")
@click.argument("run")
@click.argument("audio", nargs=-1, required=True)
@click.option("--fold", type=int, help="Use this fold's model. [default: the mean of all folds]")
@click.option("--top", type=click.IntRange(min=1), default=1, help="Show this many labels.")
@click.option("--timeline", is_flag=True, help="Also label each clip-length window.")
@_options.as_json
@_options.device
@_options.plugins
@_options.home
def command(
    run: str, audio: tuple[str, ...], top: int, timeline: bool, as_json: bool, **options: Any
) -> None:
    """Label audio files with a trained model.

    RUN is an id, a unique prefix of one, an unambiguous model name or a .safetensors file. AUDIO
    is a file or a folder. Bad files are named at the end, and make the exit status 1.
    """
    from escbench.data.audio import BadAudio
    from escbench.workflows.predict import audio_files

    paths, results, faults, output = audio_files(audio), [], [], sys.stdout
    with _options.plugins_aside():
        model = escbench.load_model(run, **options)
        for path in paths:
            try:
                results.append(model.predict(path, top=top, timeline=timeline))
            except BadAudio as fault:
                faults.append(printable(str(fault)))
                continue
            if not as_json:
                click.echo("\n".join(map(printable, _lines(results[-1]))), output)
    if as_json:
        _options.print_json([asdict(each) for each in results])
    if faults:
        raise click.ClickException("\n".join(faults))


def _lines(result: escbench.Prediction) -> list[str]:
    if not result.top:
        return [f"{result.path}: no label (silent in mono)"]
    guesses = ", ".join(f"{each.label} {each.probability:.1%}" for each in result.top)
    heard, seconds = f"{result.heard:.1f}", f"{result.seconds:.1f}"
    part = f"  (heard {heard} s of {seconds} s)" * (heard != seconds)
    return [f"{result.path}: {guesses}{part}"] + [
        f"  {_clock(each.start)} to {_clock(each.end)}  {each.label} {each.probability:.1%}"
        for each in result.timeline or ()
    ]


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes:2}:{tenths / 10:04.1f}"
