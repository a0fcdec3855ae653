"""Logs of clicks whose truth is known, made from the equations alone by code that shares nothing with recloop."""

import numpy as np
import pandas as pd

ITEMS = 200


def make_log(
    seed=0,
    *,
    users=600,
    steps=30,
    slots=1,
    alpha=0.2,
    gamma=0.1,
    base_rate=0.4,
    epsilon=0.1,
    unlogged=0,
    known=0.0,
    randomised=0.0,
    rise=0.0,
    quality=0.0,
    eagerness=0.0,
    swayed=1.0,
    wander=0.0,
    graded=False,
    leaving=0.0,
):
    """People with beta(2, 2) prejudices, on a platform that shows each the side that they have clicked most.

    Args:
        epsilon: The chance that the platform shows the other side.
        unlogged: How many steps it served before the log begins.
        known: The share of impressions that it picks by the user's true opinion instead.
        randomised: The share whose side it picks by a coin. The log then marks them.
        rise: By what share everyone's click rate rises over the log.
        quality: The standard deviation of the logarithm of items' appeal. The platform learns to show the best.
        eagerness: The standard deviation of users' click rates over their mean, or a list of multiples to draw from.
        swayed: The share of users who are moved at all. `gamma` is the mean over everyone.
        wander: The standard deviation of a random change in each opinion at each step.
        graded: Whether stances lie between the two sides as well.
        leaving: The chance that a user leaves after a step without a click.
    """
    rng = np.random.default_rng(seed)
    shape = users, slots
    opinion = prejudice = 2 * rng.beta(2, 2, users) - 1
    sway = gamma / swayed * (rng.random(users) < swayed)
    rate = np.full(users, base_rate)
    if isinstance(eagerness, list):
        rate *= rng.choice(eagerness, users)
    elif eagerness:
        rate *= rng.gamma(eagerness**-2, eagerness**2, users)
    stance_of = np.tile([1.0, -1.0], ITEMS // 2) * (rng.uniform(0.1, 1, ITEMS).round(2) if graded else 1)
    appeal = rng.lognormal(-(quality**2) / 2, quality, ITEMS)
    best_first = np.argsort(-appeal.reshape(-1, 2), axis=0)
    shown = np.ones((2, users))
    clicks = np.zeros((2, users))
    present = np.ones(users, bool)
    tables = []
    for step in range(-unlogged, steps):
        progress = max(step, 0) / steps
        favourite = np.argmax(clicks / shown + rng.normal(0, 1e-9, shown.shape), axis=0)
        side = np.where(rng.random(shape) < known, opinion[:, None] < 0, favourite[:, None])
        side = side ^ (rng.random(shape) < epsilon)
        by_coin = rng.random(shape) < randomised
        side = np.where(by_coin, rng.integers(2, size=shape), side)
        rank = rng.integers(ITEMS // 2 * (1 - 0.7 * progress * (quality > 0)), size=shape)
        item = 2 * best_first[rank, side] + side
        stance = stance_of[item]
        attention = (1 + rise * progress) * appeal[item] / np.arange(1, slots + 1) ** 0.5
        clicked = rng.random(shape) < rate[:, None] * attention * (1 + opinion[:, None] * stance)
        for each in (0, 1):
            shown[each] += (side == each).sum(axis=1)
            clicks[each] += ((side == each) & clicked).sum(axis=1)
        if step >= 0:
            user, slot = np.nonzero(np.broadcast_to(present[:, None], shape))
            columns = {"item": item, "stance": stance, "clicked": 1 * clicked, "randomised": 1 * by_coin}
            table = {name: column[present].ravel() for name, column in columns.items()}
            tables.append(pd.DataFrame({"user": user, "step": step, "slot": slot + 1} | table))
            present &= clicked.any(axis=1) | (rng.random(users) >= leaving)
        opinion = alpha * prejudice + (1 - alpha - sway) * opinion + sway * stance.mean(axis=1)
        opinion = np.clip(opinion + rng.normal(0, wander, users), -1, 1)
    log = pd.concat(tables, ignore_index=True)
    return log if randomised else log.drop(columns="randomised")
