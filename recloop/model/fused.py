"""Steps of the opinion loop in which users are independent, taken by one kernel, many at a time."""

from collections import deque
from typing import Any

import numpy as np

from recloop.core.kernels.aligned_arrays import aligned
from recloop.core.kernels.compiled import in_blocks
from recloop.core.plugins.loading import explain
from recloop.core.world.random_streams import RandomStreams
from recloop.core.world.read_only import protected, read_only
from recloop.core.world.step_state import Encounter, Feedback, StepState
from recloop.core.world.users import Totals
from recloop.core.world.world import World
from recloop.metrics.fused_summary import Summary
from recloop.metrics.moments import BLOCK, SUMS, blocks_of, pooled
from recloop.model.fused_kernel import LastStepArrays, Steps, UserArrays, fused_kernel
from recloop.model.recorder import Recorder
from recloop.model.running_parts import RunningParts
from recloop.recommenders.epsilon_greedy import ChoosesSides


class FusedSteps:
    """Runs ahead, and then gives the steps to the recorder one by one, so that Mesa counts each."""

    def __init__(self, world: World, rules: RunningParts, recorder: Recorder | None) -> None:
        self._world = world
        self._rules = rules
        self._recorder = recorder
        self._ahead: deque[tuple[Totals, Any, Any]] = deque()
        self._ends_in_full = False
        """Whether the recorder needs the world itself after the last of them, and not just sums."""

    @staticmethod
    def suit(rules: RunningParts) -> bool:
        """Whether all these parts have a rule of one user, and no process stands between them."""
        has_work = any(process.work() for process in rules.processes.values())
        has_rules = (
            isinstance(rules.recommender, ChoosesSides) and rules.response.chance_of_one() and rules.opinion.voice()
        )
        return bool(has_rules and rules.recommender.built_in_kind) and not has_work

    @property
    def can_run(self) -> bool:
        world = self._world
        on_two_sides = not world.items.rated and len(world.items) == 2 and self._rules.slate_size == 1
        return on_two_sides and world.ties is None and world.phase is None and len(world.users) > 0

    @property
    def is_ahead(self) -> bool:
        return bool(self._ahead)

    def run_ahead(self, count: int) -> None:
        """Move the users on by `count` steps. The clock follows as `hand_over` is called for each."""
        world = self._world
        world.step_state = StepState()
        world.phase = "record"
        try:
            self._run(count)
        except BaseException as error:
            world.failure = f"step {world.step} failed halfway: {explain(error)}"
            raise

    def hand_over(self) -> None:
        """Finish the next of the steps that were run ahead."""
        world = self._world
        recorder = self._recorder
        users = world.users
        (totals, sums, panel_opinions) = self._ahead.popleft()
        users.count_step(totals)
        world.clock.lived += 1
        if recorder:
            if self._ahead or not self._ends_in_full:
                moments = None if sums is None else pooled(sums)
                recorder.record_summary(Summary(len(users), totals, users.all_steps, moments), panel_opinions)
            else:
                for stage in recorder.stages():
                    world.run(stage)
        world.clock.step += 1
        if not self._ahead:
            world.phase = None

    def _run(self, count: int) -> None:
        world = self._world
        rules = self._rules
        recorder = self._recorder
        users = world.users
        keys = world.draws.keys
        size = len(world.users)
        first = world.step
        assert isinstance(rules.recommender, ChoosesSides)
        side_rule = rules.recommender.side_rule()
        voice = rules.opinion.voice()
        chance_of = rules.response.chance_of_one()
        assert voice and chance_of
        numbers = range(first, first + count)
        self._ends_in_full = bool(recorder and recorder.steps_by_summary(numbers[-1], 2) == 1)
        followed = recorder.panel.serials if recorder else np.arange(0)
        if users.serials_apart is not None:
            followed = users.rows_of(followed)
        panel = followed[followed >= 0]
        steps = Steps(
            first=first,
            side_keys=np.array([keys(side_rule.stream, step, 1) for step in numbers]),
            click_keys=np.array([keys("click", step, 1)[0] for step in numbers]),
            measured=np.array([bool(recorder and recorder.needs_moments(step + 1)) for step in numbers]),
            sums=np.zeros((count, blocks_of(size), SUMS)),
            totals=np.zeros((count, blocks_of(size), 2), np.int64),
            panel_opinions=np.empty((count, len(panel))),
        )
        if self._ends_in_full:
            steps.measured[-1] = False  # the recorder takes its moments from the world
        # As in a staged step, the opinions are a new array, and one that the caller holds stays as it was.
        before = users.opinion
        opinion = aligned((size,), float)
        people = UserArrays(
            users.prejudice, opinion, users.opinion_total, users.stance_total, users.shown, users.clicks, users.joined
        )
        slots = [aligned((size, 1), dtype) for dtype in (np.int32, np.float32, np.bool_, np.float32)]
        turn = LastStepArrays(*slots, aligned((size,), float), before if count == 1 else np.empty(size))  # type: ignore[call-arg]
        relevance = rules.response.relevance_in_place_of(np.float32(1), users)
        rule = tuple(world.items.stance), relevance, users.compact_weights, voice[1]
        bandit = side_rule.for_kernel(world.draws, int(users.joined[-1]))
        kernel = fused_kernel(side_rule.choose, chance_of, voice[0])
        in_blocks(kernel, size, people, before, bandit, rule, steps, panel, users.serials_apart, turn, block=BLOCK)
        users.stores["opinion"].values = opinion

        panel_opinions = np.full((count, len(followed)), np.nan)
        panel_opinions[:, followed >= 0] = steps.panel_opinions
        for step, (clicks, opposed) in enumerate(steps.totals.sum(axis=1).tolist()):
            sums = steps.sums[step] if steps.measured[step] else None
            self._ahead.append((Totals(size, clicks, opposed), sums, panel_opinions[step]))
        self._leave_turn(turn, first + count - 1)

    def _leave_turn(self, turn: LastStepArrays, step: int) -> None:
        world = self._world
        sides = protected(turn.sides)
        stance = protected(turn.stance)
        streams = RandomStreams(world.draws, step, len(sides), world.users.serials_apart)
        populations = read_only(world.users), read_only(world.items)
        shown = Encounter(sides, stance, turn.opinion_before, None, np.float32(1), streams, *populations)
        feedback = Feedback(sides, stance, turn.clicked, None)
        world.step_state = StepState(
            slates=sides, shown=shown, chance=turn.chance, feedback=feedback, pulls={"media": turn.media}
        )
