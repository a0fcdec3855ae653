"""The catalogue that a file of ratings or clicks gives."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from recloop.catalogues.base import SPREAD_OF_STANCES, Renewable, Stance, drawn_stances
from recloop.core.kernels.keyed_draws import Draws
from recloop.core.parts.field_markers import ImpliesKind, IsPath, PathText
from recloop.core.parts.file_options import ColumnName, OneOrSeveral, RowMarks, Scale, TableFile
from recloop.core.parts.outline import Outline, Stock
from recloop.core.parts.plausible import Plausible
from recloop.core.world.catalogue import Catalogue, Truth
from recloop.data.ratings.movielens_download import NAMED
from recloop.data.ratings.rated_items import RatedItems
from recloop.recommenders import sgd
from recloop.recommenders.als import fit_clicks


class RatingsFile(TableFile, Renewable, kind="ratings"):
    """The users and items of a file of ratings or clicks, which is also the starting history."""

    assumption_note: ClassVar[str] = (
        "What users would give the items that they never rated is unknown. A model fitted to the file, cut into each "
        "user's quintiles, stands in for it. That is recloop's choice, and may favour recommenders that factorise."
    )
    provides: ClassVar[tuple[str, ...]] = (*Renewable.provides, "genres")
    suits: ClassVar[dict[str, Any]] = {"steps": 10, "slate_size": 10, "response": "relevance", "recommender": "mf"}

    path: Annotated[str, IsPath(or_named=NAMED), ImpliesKind()] = Field(
        description='A file of ratings or clicks, an unzipped MovieLens folder, "ml-100k" or "ml-1m".'
    )
    items: PathText | None = Field(None, description="A file of the items' genres or stances.")
    items_sheet: str | None = Field(None, description="The item file's sheet, in a workbook with several.")
    items_skip_rows: RowMarks | None = Field(None, description="As skip_rows, for the item file.")
    items_repeats: Literal["mean", "first", "last"] | None = Field(
        None, description="How to combine the rows of one item: mean, first or last."
    )
    columns: dict[Literal["user", "item", "rating", "count", "time", "id", "genres", "stance"], ColumnName] = Field(
        {}, description='Unusual column names in either file, such as { user = "member" }; id is the item file’s.'
    )
    matrix: bool | None = Field(None, description="Whether rows are users and columns items, if that is not plain.")
    scale: Scale | None = Field(None, description="The file's [lowest, highest] rating, mapped onto 1–5.")
    missing: Annotated[list[float | str] | None, OneOrSeveral] = Field(
        None, description='Values that mean no rating, such as 0 or [0, "NA"].'
    )
    stance: Annotated[Stance, SPREAD_OF_STANCES] = Field(
        None, description="Drawn stances, in place of the item file's, or of 0."
    )
    truth_regularization: Annotated[
        float, Plausible(0.01, 0.3, log=True, why="From a truth of personal tastes to one of shared quality.")
    ] = Field(sgd.REGULARIZATION, ge=0, le=10, description="The penalty β of the MF fit that is the truth of ratings.")
    truth_epochs: Annotated[int, Plausible(10, 50, why="From a smooth fit to a detailed one.")] = Field(
        sgd.EPOCHS, ge=1, description="The passes of that fit."
    )

    def named_columns(self, *roles: str) -> dict[str, str]:
        return {role: name for role, name in self.columns.items() if role in roles}

    def reading_of_ratings(self) -> dict[str, Any]:
        """The options of `read_ratings`."""
        columns = self.named_columns("user", "item", "rating", "count", "time")
        return {
            "columns": columns,
            "scale": self.scale,
            "missing": self.missing,
            "matrix": self.matrix,
        } | self.reading()

    def reading_of_items(self) -> dict[str, Any]:
        """The options of `read_items`."""
        columns = self.named_columns("item", "genres", "stance")
        if self.columns.get("id"):
            columns["item"] = self.columns["id"]
        return {
            "columns": columns,
            "encoding": self.encoding,
            "comments": self.comments,
            "sheet": self.items_sheet,
            "skip_rows": self.items_skip_rows,
            "repeats": self.items_repeats,
        }

    def build(self, users: int, read: RatedItems | None, draws: Draws) -> Catalogue:
        assert read is not None
        rng = draws.generator("truth")
        if read.are_clicks:
            fit = fit_clicks(read.ratings, rng)
        else:
            start = sgd.random_factors(read.ratings.shape, sgd.FACTORS, rng)
            fit = sgd.train(read.ratings, start, rng, epochs=self.truth_epochs, penalty=self.truth_regularization)
        if self.stance is None and read.stance is not None:
            stance = read.stance.astype(np.float32)
        else:
            stance = drawn_stances(self.stance, len(read.ids), draws)
        return Catalogue(read.ids, stance, Truth(fit, read.ratings), read.genres)

    def stock(self, users: int, read: RatedItems | None) -> Stock:
        assert read is not None
        from_file = self.stance is None and read.stance is not None and bool(read.stance.any())
        given = {"stances": from_file or self.stance, "genres": read.genres is not None}
        lacks = frozenset(name for name, is_given in given.items() if not is_given)
        return Stock(len(read.ids), read.ratings.nnz, lacks, from_clicks=read.are_clicks)

    def idle_keys(self, outline: Outline) -> dict[str, str]:
        of_ratings = ["truth_regularization", "truth_epochs"]
        return dict.fromkeys(of_ratings, "on a log of clicks") if outline.stock.from_clicks else {}
