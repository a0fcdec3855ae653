"""Refuses, before a run, a scheduled change that could never work."""

from dataclasses import replace

from recloop.core.parts.settings import SettingError
from recloop.core.world.schedule import Process
from recloop.core.world.world import World
from recloop.model.input_files import Inputs
from recloop.model.outline import check_needs, outline_of
from recloop.recommenders.base import Recommender
from recloop.scenario.schema import Scenario


def check_scheduled_changes(scenario: Scenario, inputs: Inputs, world: World) -> None:
    """`world` is as the run will begin."""
    stages = scenario.over_time()
    own_processes = [process for stage in stages for process in stage.find(Process) if not process.built_in_kind]
    own_code_may_edit_items = bool(own_processes or scenario.users.agents)
    outline = world.planned
    for stage in stages[1:]:
        outline = outline_of(stage, inputs).including(outline.provided)
        stances_may_come = own_code_may_edit_items or (world.items.may_change and outline.has("stances"))
        view = replace(world.platform.view(), stances_may_come=stances_may_come)
        try:
            check_needs(stage, outline)
            for recommender in stage.find(Recommender):
                recommender.check_items(view)
        except SettingError as error:
            raise SettingError("changes", str(error)) from error
