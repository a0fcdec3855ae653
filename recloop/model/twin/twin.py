"""The same users under a random recommender: a fork of the model that steps beside it."""

from typing import Any

import numpy as np

from recloop.agents.member import Member
from recloop.core.world.population import Population
from recloop.core.world.schedule import Stage
from recloop.core.world.world import World
from recloop.model.twin.attributes import OwnAttributes
from recloop.model.twin.population_changes import PopulationState


class Twin:
    """Whatever is done to the model between two steps is an intervention, and is done to the twin too."""

    def __init__(self, model: Any) -> None:
        self._original = model
        self.model = model.fork()
        self._own_attributes = OwnAttributes(model)

    @property
    def world(self) -> World:
        return self.model.world

    def stages(self) -> list[Stage]:
        """It steps late, so that a step that is refused leaves it level."""
        return [Stage("measure", "twin", self._step)]

    def note(self) -> None:
        """Remember the model as a step leaves it."""
        world = self._original.world
        self._noted = {name: PopulationState.of(members) for name, members in world.populations.items()}
        self._seen_ties = world.ties
        self._noted_others = set(self._original.agent_registry.others)
        self._noted_generators = self._generator_states()
        self._own_attributes.note()

    def repeat_assignment(self, agent: Member, name: str, value: Any) -> None:
        """A column is set at once, since the twin's value may differ even where the member's stays the same."""
        if name not in self._original.world.populations[agent.population].stores:
            self._own_attributes.assigned(agent, name)
        elif twin := self._twin_of(agent):
            setattr(twin, name, value)

    def catch_up(self) -> None:
        """Repeat what was done to the model since `note`."""
        world = self._original.world
        for name, seen in self._noted.items():
            if name in self.world.populations:
                members = world.populations[name]
                self._repeat_edits(members, seen)
                if not seen.has_same_rows(members):
                    self._repeat_arrivals(members, seen)
                    self._repeat_departures(members, seen)
        self.world.settle()
        others = self._original.agent_registry.others
        twins = self.model.agent_registry.others
        for unique_id in self._noted_others - others.keys():
            if unique_id in twins:
                twins[unique_id].remove()
        for unique_id in sorted(others.keys() - self._noted_others):
            self.model.agent_registry.copy_in(others[unique_id], None, self._counterparts())
        unchanged_users = self._noted["users"].has_same_rows(world.users)
        if world.ties is not self._seen_ties and unchanged_users and len(self.world.users) == len(world.users):
            self.world.ties = world.ties
        self._own_attributes.hand_over(self._twin_of, self._counterparts)
        if (states := self._generator_states()) != self._noted_generators:  # the caller drew from Mesa's generators
            self.model.random.setstate(states[0])
            self.model.rng.bit_generator.state = states[1]

    def take_steps(self, count: int) -> None:
        """Beside the fused loop."""
        fused = self.model.fused
        if fused and fused.can_run:
            fused.run_ahead(count)
            for _ in range(count):
                fused.hand_over()
        else:
            for _ in range(count):
                self.world.advance()

    def _step(self, world: World) -> None:
        self.model.keep_time_with(self._original)
        self.world.advance()

    def _repeat_edits(self, members: Population, seen: PopulationState) -> None:
        twins = self.world.populations[members.name]
        for name in seen.columns.keys() & twins.stores.keys():
            values = members.stores[name].values
            if np.ndim(values) == 0:
                if values is not seen.columns[name]:
                    setattr(twins, name, values)
            elif len(edited := seen.edited_rows(members, name)):
                rows = twins.rows_of(members.serial[edited])
                twins.stores[name].assign_rows(rows[rows >= 0], values[edited[rows >= 0]])

    def _repeat_arrivals(self, members: Population, seen: PopulationState) -> None:
        """Those who came and went again are added and retired too, so that later serial numbers still match."""
        name = members.name
        twins = self.world.populations[members.name]
        count = members.ever - seen.ever
        agents = self._original.agent_registry.made.get(name)
        agent_registry = self.model.agent_registry
        serials = seen.ever + np.arange(count)
        twin_serials = twins.ever + np.arange(count)
        if agents is None:
            self.world.add(name, count)
        else:
            agent_registry.add_rows(name, count, {})
        rows = members.rows_of(serials)
        twin_rows = twins.rows_of(twin_serials)
        stayed = rows >= 0
        self.world.retire(name, twin_rows[~stayed])
        if not stayed.any():
            return
        if agents is not None:
            counterparts = self._counterparts()
            for serial, twin_serial in zip(serials[stayed].tolist(), twin_serials[stayed].tolist(), strict=True):
                counterparts.pop(id(agents[serial]), None)
                agent_registry.copy_in(agents[serial], twin_serial, counterparts)
        for column, store in members.stores.items():
            if column in twins.stores and store.values is not None:
                values = store.values[rows[stayed]] if np.ndim(store.values) else store.values
                twins.stores[column].assign_rows(twin_rows[stayed], values)

    def _repeat_departures(self, members: Population, seen: PopulationState) -> None:
        rows = self.world.populations[members.name].rows_of(seen.departed(members))
        self.world.retire(members.name, rows[rows >= 0])

    def _generator_states(self) -> tuple[Any, Any]:
        return self._original.random.getstate(), self._original.rng.bit_generator.state

    def _twin_of(self, holder: Any) -> Any:
        """The twin's model or agent that stands for this one, or None."""
        if holder is self._original:
            return self.model
        if isinstance(holder, Member):
            return self.model.agent_registry.agents_of(holder.population).get(holder.serial)
        return self.model.agent_registry.others.get(holder.unique_id)

    def _counterparts(self) -> dict[int, Any]:
        """For `copy.deepcopy`: a copied agent refers to the twin's model and agents in place of the original's."""
        original = self._original
        twin = self.model
        pairs = [(original, twin), (original.world, twin.world), (original.platform, twin.platform)]
        pairs += [(original.random, twin.random), (original.rng, twin.rng)]
        for population, agents in original.agent_registry.made.items():
            twins = twin.agent_registry.agents_of(population)
            pairs += [(agent, twins[serial]) for serial, agent in agents.items() if serial in twins]
        pairs += [
            (original.agent_registry.others.get(unique_id), agent)
            for unique_id, agent in twin.agent_registry.others.items()
        ]
        return {id(own): other for own, other in pairs if own is not None}
