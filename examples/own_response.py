"""A response of your own: who clicks on what."""

import numpy as np

import recloop


class Outrage(recloop.Response):
    """Strong disagreement draws clicks too."""

    outrage: float = 0.5

    def click_chance(self, shown):
        agreement = shown.opinion[:, None] * shown.stance
        interest = np.maximum(agreement, -self.outrage * agreement)
        return shown.relevance * (1 + interest) / 2


if __name__ == "__main__":
    results = recloop.run({"steps": 200, "response": Outrage, "sweep": {"response.outrage": [0.0, 1.0]}})
    print(results.outcomes[["response.outrage", "ctr", "opinion_variance"]])
