"""The base classes of what escbench writes as JSON."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

Integer = Annotated[int, Field(ge=-(2**63), lt=2**63)]  # what SQLite and NumPy can hold
Count = Annotated[int, Field(ge=0, lt=2**63)]
Amount = Annotated[float, Field(ge=0, lt=2**63)]


class Record(BaseModel):
    """Immutable plain values. An unknown field is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Stored(Record):
    """Part of a stored file. Fields that a later release added are kept, and written back.

    So a format grows by fields that have a default, and keeps its number.
    """

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _forget_what_is_computed(cls, content: Any) -> Any:
        if isinstance(content, dict) and (computed := cls.model_computed_fields):
            return {key: value for key, value in content.items() if key not in computed}
        return content


def index_into(indices: list[int], items: list[str]) -> bool:
    return min(indices, default=0) >= 0 and max(indices, default=-1) < len(items)
