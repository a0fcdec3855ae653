"""The Mesa way: subclass the agent and override one method, in plain Python."""

import recloop


class Zealot(recloop.UserAgent):
    """Never becomes more moderate."""

    def next_opinion(self, proposed):
        return proposed if abs(proposed) > abs(self.opinion) else self.opinion


if __name__ == "__main__":
    model = recloop.LoopModel({"steps": 100, "users": {"agents": [{"kind": Zealot, "share": 0.1}]}})
    model.run_model()
    for kind, agents in model.agents_by_type[recloop.UserAgent].groupby(type):
        print(kind.__name__, len(agents), sum(map(abs, agents.get("opinion"))) / len(agents))
