import pytest

import recloop


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Runs a small study without writing its report."""

    def run(**settings):
        scenario = {"steps": 12, "users": {"count": 60}} | settings
        return recloop.run(scenario, tmp_path_factory.mktemp("study"), jobs=1, quiet=True, report=False)

    return run


@pytest.fixture(scope="session")
def two_arms():
    return {"random": {"recommender": {"kind": "random"}}, "greedy": {"recommender": {"kind": "epsilon_greedy"}}}


@pytest.fixture(scope="session")
def compared(study, two_arms):
    arms = two_arms | {"again": two_arms["random"]}
    return study(arms=arms, replications=6, steps=40, users={"count": 200, "group": "side"})
