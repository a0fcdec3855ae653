"""The claims of the exposure paper's section 4."""

from dataclasses import dataclass

import pandas as pd

from recloop.analyses.reproduce.claims import Claim, by_cases, mean_text
from recloop.analyses.reproduce.exposure.experiments import ARMS, METRICS, PAPER_WEIGHT, Loop
from recloop.analyses.reproduce.exposure.verdict_criteria import Judgement, judge
from recloop.study.report.ranking import ranking

_PAPER_ARMS = tuple(arm for arm in ARMS if arm != "control")


@dataclass(frozen=True)
class Above:
    """One arm's outcome is above another's."""

    metric: str
    higher: str
    lower: str

    def samples(self, loop: Loop) -> pd.Series:
        outcome = loop.outcome(self.metric)
        return outcome[self.higher] - outcome[self.lower]

    def __str__(self) -> str:
        return f"{METRICS[self.metric]}: {ARMS[self.higher]} above {ARMS[self.lower]}"


@dataclass(frozen=True)
class Falls:
    """An arm's last value is below its first."""

    metric: str
    arm: str

    def samples(self, loop: Loop) -> pd.Series:
        return -loop.change(self.metric)[self.arm]

    def __str__(self) -> str:
        return f"{METRICS[self.metric]}: {ARMS[self.arm]} ends below its first value"


@dataclass(frozen=True)
class LoopClaim:
    claim: str
    paper: str
    parts: list[Above | Falls]

    def finding(self, loops: list[Loop]) -> Judgement:
        return judge(
            {loop.protocol.label: pd.concat([part.samples(loop) for part in self.parts], axis=1) for loop in loops}
        )

    def judged(self, loops: list[Loop]) -> Claim:
        weakest = min(self.parts, key=lambda part: part.samples(loops[0]).mean())
        finding = self.finding(loops)
        difference = mean_text(weakest.samples(loops[0]), signed=True)
        measured = f"{finding} The weakest part ({weakest}) has a difference of {difference}."
        return Claim(self.claim, self.paper, measured, finding.verdict, "; ".join(map(str, self.parts)) + ".")


LOOP_CLAIMS = (
    LoopClaim(
        "PEAR-MF has the highest novelty (EPC)",
        "Figure 2a–b; p < 10⁻⁶",
        [Above("epc", "pear_mf", arm) for arm in _PAPER_ARMS if arm != "pear_mf"],
    ),
    LoopClaim("Novelty falls as the loop goes on", "Figure 2a–b", [Falls("epc", arm) for arm in _PAPER_ARMS]),
    LoopClaim(
        "Exploring lowers relevance, and so does not help novelty",
        "Figure 2a–b",
        [Above(metric, arm, f"explore_{arm}") for metric in ("hit_rate", "epc") for arm in ("mf", "pear_mf")],
    ),
    LoopClaim(
        "Propensity-MF has the lowest novelty",
        "Figure 2a–b",
        [Above("epc", arm, "propensity_mf") for arm in _PAPER_ARMS if arm != "propensity_mf"],
    ),
    LoopClaim(
        "Propensity-MF is more diverse (EPD) than MF and PEAR-MF",
        "Figure 2c–d; p < 10⁻⁵",
        [Above("epd", "propensity_mf", arm) for arm in ("mf", "pear_mf")],
    ),
    LoopClaim("PEAR-MF's diversity falls as the loop goes on", "Figure 2c–d", [Falls("epd", "pear_mf")]),
    LoopClaim("PEAR-MF lowers the Gini coefficient", "Figure 2e–f", [Falls("gini", "pear_mf")]),
    LoopClaim("PEAR-MF ends with a lower Gini than MF", "Figure 2e–f; p < 10⁻⁷", [Above("gini", "mf", "pear_mf")]),
    LoopClaim("Propensity-MF lowers the Gini coefficient", "Figure 2e–f", [Falls("gini", "propensity_mf")]),
    LoopClaim(
        "PEAR-MF, with or without exploring, has a higher hit rate than MF",
        "Figure 2g–h; p < 10⁻⁶",
        [Above("hit_rate", arm, "mf") for arm in ("pear_mf", "explore_pear_mf")],
    ),
    LoopClaim(
        "Propensity-MF is less accurate than MF and PEAR-MF",
        "Figure 2g–h",
        [Above("hit_rate", arm, "propensity_mf") for arm in ("mf", "pear_mf")],
    ),
    LoopClaim(
        "Modelling each user's exposure is what improves the hit rate",
        "Its reading of Figure 2g–h",
        [Above("hit_rate", "pear_mf", "control")],
    ),
)


def auc_claim(scores: pd.DataFrame) -> Claim:
    protocols = dict(list(scores.groupby(scores["cut"] + ", " + scores["training"], sort=False)))
    finding = judge({name: (own["poisson"] - own["popularity"]).to_frame() for name, own in protocols.items()})
    means = "; ".join(
        f"{mean_text(own['poisson'])} against {mean_text(own['popularity'])} with {cut}"
        for cut, own in scores[scores["training"] == scores["training"].iloc[0]].groupby("cut", sort=False)
    )
    return Claim(
        "Poisson factorisation predicts exposure better than popularity",
        "Table 1: 0.861 against 0.815 (1M)",
        f"AUC: {means}. {finding}",
        finding.verdict,
        f"AUC: Poisson above popularity. The default protocol is {next(iter(protocols))}.",
    )


def validation_claim(folds: pd.DataFrame) -> Claim:
    chosen = []
    measured = []
    for name, higher_is_better in {"RMSE": False, "nDCG": True}.items():
        scores = folds.pivot(index="fold", columns="weight", values=name.lower())
        leaders = ranking(scores.rename(columns="λ = {:g}".format), higher_is_better)
        chosen.append(leaders.leaders[0] == f"λ = {PAPER_WEIGHT:g}")
        measured.append(f"{name} is best at {leaders}; at λ = 1 it is {mean_text(scores[PAPER_WEIGHT])}.")
    return Claim(
        "Cross-validation selects λ = 1",
        "Section 4.2",
        " ".join(measured),
        by_cases(chosen),
        "λ = 1 has the best mean over the folds by both RMSE and nDCG@10 (replicates), by one (depends) or by neither.",
    )
