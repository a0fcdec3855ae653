"""A metric for audit_bandits.toml. Distortion sees only average opinions; this sees what they hide."""

import numpy as np

import recloop


class Swing(recloop.Metric):
    """The root mean square distance of users' opinions from their own average over time."""

    def measure(self, now):
        return np.sqrt(np.mean((now.users.opinion - now.users.average_opinion()) ** 2))
