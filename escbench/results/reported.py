"""A figure that a paper gives. escbench did not measure it, and never ranks it."""

from typing import Annotated, Literal

from pydantic import Field

from escbench.results.record import Record

ReportedSplit = Literal["official", "other", "unstated"]


class Reported(Record):
    """One method's published accuracies."""

    method: str
    authors: str
    year: int
    citation: str
    percent: dict[str, Annotated[float, Field(ge=0, le=100)]]  # by the dataset plugin's name
    split: ReportedSplit = "unstated"  # official only where the paper or its code shows those folds
    parameters: Annotated[int, Field(ge=0)] | None = None
    pretraining: str | None = None  # empty when trained from scratch, None when not known
    model: str = ""  # the escbench model that implements it
    source: str = ""  # where the figures were read, if not in the cited work
    note: str = ""
    url: str = ""
    human: bool = False  # a listening test, drawn as a line on the plots
