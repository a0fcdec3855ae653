"""The Mesa side of a model: its agent sets, its clock and its copies. Mesa 3.3 and 3.5 differ here alone."""

import copy
from typing import Any, Self

import mesa
from mesa.agent import AgentSet

from recloop.agents.registry import AgentRegistry
from recloop.agents.user import UserAgent
from recloop.core.world.world import World


class MesaBase(mesa.Model):
    world: World
    agent_registry: AgentRegistry

    @property
    def agents(self) -> Any:
        """Every Mesa agent, the platform too. Those of users are made on first use; `users` is quicker."""
        self.agent_registry.make_all()
        return super().agents

    @property
    def agents_by_type(self) -> Any:
        """An AgentSet for each class. That of `UserAgent` holds every user, whatever their subclass."""
        self.agent_registry.make_all()
        return super().agents_by_type

    @property
    def agent_types(self) -> list[type]:
        """The classes in `agents_by_type`."""
        return list(self.agents_by_type)

    @property
    def user_agents(self) -> list[UserAgent]:
        """One agent per user, in the order of the rows."""
        return list(self.agent_registry.agents_of("users").values())

    def register_agent(self, agent: Any) -> None:
        super().register_agent(agent)
        self.agent_registry.register(agent)
        if isinstance(agent, UserAgent) and type(agent) is not UserAgent:
            # Mesa files agents under their exact class; here `UserAgent` means every user.
            if UserAgent not in self._agents_by_type:
                self._agents_by_type[UserAgent] = AgentSet([], random=self.random)
            self._agents_by_type[UserAgent].add(agent)
        # Mesa 3.3 keeps every model alive through a table of agent ids, which we do not use.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

    def deregister_agent(self, agent: Any) -> None:
        super().deregister_agent(agent)
        self.agent_registry.deregister(agent)
        if isinstance(agent, UserAgent):
            self._agents_by_type[UserAgent].discard(agent)

    @property
    def only_steps(self) -> bool:
        """Whether none of Mesa 3.5's events is scheduled, apart from the next step."""
        return len(getattr(self, "_event_list", ())) <= 1

    def keep_time_with(self, other: "MesaBase") -> None:
        self.shift_clock(other.steps - self.steps)

    def shift_clock(self, steps: int) -> None:
        """Mesa counts a step before it is taken, so one that is refused must be taken off again."""
        self.steps += steps
        if hasattr(self, "time"):
            self.time += steps

    def fork(self) -> Self:
        """An independent run that goes on exactly as this one would. What cannot change is shared, not copied."""
        return copy.deepcopy(self, {id(shared): shared for shared in self._unchanging()})

    def _unchanging(self) -> list[Any]:
        return []

    def __copy__(self) -> Self:
        # A shallow copy's `step` would be bound to the original.
        return self.fork()
