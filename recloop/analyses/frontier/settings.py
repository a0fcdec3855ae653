"""The `[frontier]` table of a scenario."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from recloop.core.parts.settings import Settings, Table, refusal

BASELINE = "baseline"


class Goal(Settings):
    metric: str
    better: Literal["higher", "lower"]

    @property
    def sign(self) -> int:
        """Multiplies the metric into something of which more is better."""
        return 1 if self.better == "higher" else -1


class FrontierSettings(Settings):
    benefit: Goal = Field(Goal(metric="ctr", better="higher"), description="What the platform wants to keep.")
    harm: Goal = Field(description="What the remedies should reduce.")
    max_loss: float = Field(0.05, ge=0, le=1, description="The share of the baseline's benefit that may be lost.")
    remedies: dict[str, Table] = Field(description="Named overrides, like arms, with ranges in place of values.")
    baseline: str | None = Field(None, description="The arm to be remedied; by default the first.")
    trials: int = Field(24, ge=4, le=1000, description="The most settings to try for each remedy.")
    points: int = Field(12, ge=2, le=1000, description="The most points along the front to measure again.")
    fresh_replications: int = Field(10, ge=2, le=1000, description="Runs of each such point on fresh seeds.")

    @field_validator("benefit", "harm", mode="before")
    @classmethod
    def _usual_direction(cls, goal: Any, about: Any) -> Any:
        goal = {"metric": goal} if isinstance(goal, str) else goal
        usual = "higher" if about.field_name == "benefit" else "lower"
        return {"better": usual, **goal} if isinstance(goal, dict) else goal

    @model_validator(mode="after")
    def _something_to_trade(self) -> Self:
        if self.benefit.metric == self.harm.metric:
            raise refusal("harm", "should be another metric than the benefit")
        if not self.remedies:
            raise refusal("remedies", "should hold at least one remedy")
        if BASELINE in self.remedies:
            raise refusal("remedies", f'"{BASELINE}" names the scenario without a remedy; choose another name')
        return self


class Range(Settings):
    """Stands in a remedy where a value would: `{ range = [low, high] }` or `{ choices = [...] }`."""

    range: list[int | float] | None = None
    log: bool = False
    choices: list[Any] | None = Field(None, min_length=1)

    @field_validator("range", mode="before")
    @classmethod
    def _two_numbers(cls, ends: Any) -> Any:
        numbers = isinstance(ends, list | tuple) and all(type(end) in (int, float) and abs(end) < 1e18 for end in ends)
        if not (numbers and len(ends) == 2 and ends[0] < ends[1]):
            raise ValueError(f"should be [low, high], not {ends!r:.60}")
        return ends

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.range and self.choices:
            raise refusal("", "should have a range or choices, not both")
        if self.log and not (self.range and self.range[0] > 0):
            raise refusal("log", "needs a range above 0")
        return self
