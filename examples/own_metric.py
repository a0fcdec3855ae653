"""A metric of your own. It becomes a column, a row of the summary and a curve in the report."""

import numpy as np

import recloop


class Extremists(recloop.Metric):
    """The share of users whose opinion is beyond a threshold."""

    threshold: float = 0.7

    def measure(self, now):
        return np.mean(np.abs(now.users.opinion) > self.threshold)


if __name__ == "__main__":
    results = recloop.run({"steps": 200, "metrics": {"extremists": Extremists}})
    print(results.metrics[["step", "extremists"]].iloc[::50])
