"""An opinion rule of your own. `media` gives p, the position that the slate pulls toward."""

import numpy as np

import recloop


class Hardening(recloop.OpinionRule):
    """The more extreme a user is, the less what they are shown moves them."""

    power: float = 1.0

    def media(self, influence):
        openness = 1 - np.abs(influence.opinion) ** self.power
        return openness * super().media(influence) + (1 - openness) * influence.opinion


if __name__ == "__main__":
    results = recloop.run({"steps": 200, "arms": {"linear": {}, "hardening": {"opinion": Hardening}}})
    print(results.outcomes[["arm", "ctr", "opinion_variance"]])
