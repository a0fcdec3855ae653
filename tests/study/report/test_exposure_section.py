import recloop


class Freshness(recloop.Process):
    freshness = recloop.Column(float, of="items")

    def run(self, world):
        self.freshness += 1


def test_a_column_on_the_two_sides_brings_no_figure_of_exposure():
    scenario = {"steps": 2, "users": {"count": 5}, "processes": {"freshness": Freshness}}
    results = recloop.run(scenario, report=False, quiet=True)
    assert results.items.freshness.tolist() == [2, 2]
    assert "exposure" not in results.figures()
