"""A rule of your own, with a sentence for the report's assumptions and charts for the report and the explorer."""

import recloop


class Fatigue(recloop.Process):
    """Clicking tires people, and tired people fall back on their prejudice."""

    recovery: float = 0.1
    fatigue = recloop.Column(float, start=0)

    assumption_note = "Fatigue is a fading mean of a user's clicks, in which the latest step weighs {recovery}."
    charts = (
        recloop.Chart("fatigue", "histogram", "How tired people are", x="fatigue", x_range=(0, 1)),
        recloop.Chart(
            "fatigue-by-opinion",
            "bands",
            "Who tires",
            caption="Do people with strong opinions tire more?",
            x="opinion",
            x_range=(-1, 1),
            y="fatigue",
            y_label="Mean fatigue",
        ),
    )

    def run(self, world):
        users = world.users
        clicked = world.feedback.clicked.mean(axis=1)
        self.fatigue = self.fatigue + self.recovery * (clicked - self.fatigue)
        users.opinion = users.opinion + 0.05 * self.fatigue * (users.prejudice - users.opinion)


if __name__ == "__main__":
    results = recloop.run({"steps": 100, "processes": {"fatigue": Fatigue}}, out="results/fatigue")
    print(results.users.fatigue.describe())
