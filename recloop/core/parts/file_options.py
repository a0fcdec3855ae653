"""The keys that every table in a file has."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from recloop.core.parts.settings import Settings


def _rising(scale: tuple[float, float]) -> tuple[float, float]:
    if scale[0] >= scale[1]:
        raise ValueError(f"should be [lowest, highest], not {list(scale)}")
    return scale


def _number_as_text(column: Any) -> Any:
    return str(column) if type(column) is int else column


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, int | float | str) else given


Scale = Annotated[tuple[float, float], AfterValidator(_rising)]
ColumnName = Annotated[str, BeforeValidator(_number_as_text)]
"""A column's name, or its number counted from 1."""
OneOrSeveral = BeforeValidator(_as_list)
RowMarks = dict[ColumnName, Annotated[list[bool | int | float | str], OneOrSeveral]]
"""For each column, the values that mark a row."""


class TableFile(Settings):
    """How a file is written. Each key is needed only where a message asks for it."""

    encoding: str | None = Field(None, description="The text encoding, if it is not UTF-8.")
    header: bool | None = Field(None, description="Whether the first row names the columns, if that is not plain.")
    comments: bool | None = Field(None, description='Whether a line such as "#a,b" is a comment and not a row.')
    sheet: str | None = Field(None, description="The sheet to read, in a workbook with several.")
    skip_rows: RowMarks | None = Field(
        None, description='Rows to leave out, by their values in a column, such as { user = ["NA", ""] }.'
    )
    skip_columns: Annotated[list[ColumnName], OneOrSeveral] | None = Field(
        None, description='Columns to leave out, such as ["total"].'
    )
    repeats: Literal["mean", "first", "last", "sum"] | None = Field(
        None, description="How to combine the rows of one pair or tie: mean, first, last or sum."
    )

    def reading(self) -> dict[str, Any]:
        """These keys, as the readers take them."""
        return {name: getattr(self, name) for name in TableFile.model_fields}
