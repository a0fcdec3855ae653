"""A DataCollector of the user's own, which the model collects into at each recorded step."""

from typing import Any


class OwnCollector:
    """It may also be collected by hand, as is usual in Mesa. That row then replaces the model's for the same step."""

    def __init__(self, collector: Any) -> None:
        self.collector = collector
        self._collected_at: int | None = None
        self._by_model = False
        collector.collect = self._collect_by_hand

    def collect(self, model: Any) -> None:
        """Unless this state of the world has its row already."""
        if self._collected_at != model.world.clock.lived:
            self._collect(model, by_model=True)

    def _collect_by_hand(self, model: Any) -> None:
        if self._by_model and self._collected_at == model.world.clock.lived:
            for column in (*self.collector.model_vars.values(), getattr(self.collector, "_collection_steps", [])):
                del column[-1:]
        self._collect(model, by_model=False)

    def _collect(self, model: Any, by_model: bool) -> None:
        type(self.collector).collect(self.collector, model)
        self._collected_at = model.world.clock.lived
        self._by_model = by_model
