"""How posts travel, whose are seen, and what the ranker leaves out."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from recloop.features.feeds import views
from recloop.metrics.base import Metric, Snapshot, share
from recloop.metrics.exposure import gini


class FeedMetric(Metric):
    by_group: ClassVar[bool] = False

    def applies(self, start: Snapshot) -> bool:
        return start.outline.has("authors")


class Amplification(FeedMetric, kind="amplification"):
    """The mean extremity, |stance|, of the posts shown in this step, less that of all live posts."""

    title: ClassVar[str] = "Amplification of extreme posts"
    scale_note: ClassVar[str] = "how much more extreme the posts shown are than those written, from −1 to 1"
    of_slates: ClassVar[bool] = True

    def measure(self, now: Snapshot) -> float:
        assert now.shown is not None
        shown = share(np.abs(now.shown.stance).sum(dtype=float), now.users.last_step.shown)
        return shown - share(np.abs(now.catalogue.stance).sum(dtype=float), len(now.catalogue))


class CascadeSize(FeedMetric, kind="cascade_size"):
    """The mean number of people who wrote or shared a post, over the posts whose life ends with this step."""

    title: ClassVar[str] = "Cascade size"
    scale_note: ClassVar[str] = "the mean number of people who write or share a post; 1 is no sharing"
    of_slates: ClassVar[bool] = True

    def measure(self, now: Snapshot) -> float:
        ending = now.catalogue.last_step < now.step
        return 1 + share(now.catalogue.times_shared[ending].sum(), int(ending.sum()))


class ReachGini(FeedMetric, kind="reach_gini"):
    """The Gini coefficient of how often each user's posts have been shown so far."""

    title: ClassVar[str] = "Concentration of reach (Gini)"
    plain_name: ClassVar[str] = "concentration of reach"
    scale_note: ClassVar[str] = "the Gini coefficient: 0 when all authors are seen equally often, 1 when only one is"
    running_total: ClassVar[bool] = True
    costly: ClassVar[bool] = True

    def measure(self, now: Snapshot) -> float:
        return gini(now.users.reach)


class LeftOut(FeedMetric, kind="left_out"):
    """The share of this step's candidates that were not shown. Near 0, the ranker has nothing to decide."""

    title: ClassVar[str] = "Share of candidates left out"
    scale_note: ClassVar[str] = "the share of the posts in people's feeds that they were not shown, from 0 to 1"
    of_slates: ClassVar[bool] = True
    costly: ClassVar[bool] = True

    def measure(self, now: Snapshot) -> float:
        assert now.shown is not None and now.candidates is not None
        shown = now.candidates.allow(np.arange(len(now.users))[:, None], now.shown.items)
        return 1 - share(int(shown.sum()), len(now.candidates.items))

    @classmethod
    def warning(cls, means: Mapping[str, Mapping[str, float]]) -> str:
        return views.little_to_decide(means["left_out"])
