"""An exposure model of your own, for PEAR-MF and Propensity-MF to use."""

import numpy as np

import recloop


class ActivityTimesPopularity(recloop.ExposureModel):
    """Active users have seen more, and popular items have been seen by more."""

    def estimate(self, view, users):
        activity = np.diff(view.ratings.indptr)[users]
        expected = np.outer(activity, view.history.times_rated) / max(view.ratings.nnz, 1)
        return 1 - np.exp(-expected)


if __name__ == "__main__":
    scenario = {"steps": 3, "catalogue": "synthetic", "recommender": "pear_mf", "exposure": ActivityTimesPopularity}
    print(recloop.run(scenario).outcomes[["ctr", "gini", "coverage"]])
