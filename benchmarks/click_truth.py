"""How well the truth fitted to clicks ranks clicks that it has not seen, beside ranking by popularity.

    python benchmarks/click_truth.py ml-100k

The file's pairs are taken as clicks, and a random fifth is held out. A user's AUC is the chance that one of
their held-out items scores above an item that they never clicked. Ties count half.
"""

import sys

import numpy as np
from scipy.stats import rankdata

from recloop.core.kernels.sparse import from_pairs
from recloop.core.world.catalogue import Truth
from recloop.data.ratings.locate import locate_ratings
from recloop.data.ratings.rating_scale import CLICK
from recloop.data.ratings.read import read_ratings
from recloop.recommenders.als import fit_clicks

SPLITS = 5


def auc(scores, held_out, known):
    ranks, is_held_out = rankdata(scores[~known]), held_out[~known]
    found, others = is_held_out.sum(), (~is_held_out).sum()
    return (ranks[is_held_out].mean() - (found + 1) / 2) / others


def one_split(log, rng):
    """The mean over users of the AUC of the fitted scores, of the true ratings cut from them, and of popularity."""
    shape, kept = (len(log.user_ids), len(log.item_ids)), rng.random(len(log.user)) >= 0.2
    known, held_out = (from_pairs(log.user[rows], log.item[rows], CLICK, shape) for rows in (kept, ~kept))
    truth, items = Truth(fit_clicks(known, rng)), np.arange(shape[1])
    popularity, aucs = known.sum(axis=0), []
    for user in np.flatnonzero(np.diff(held_out.indptr)):
        masks = [matrix[[user]].toarray()[0] > 0 for matrix in (held_out, known)]
        users = np.full(len(items), user)
        rankings = truth.factors.pairs(users, items), truth.unrated(users, items), popularity
        aucs.append([auc(scores, *masks) for scores in rankings])
    return np.mean(aucs, axis=0)


if __name__ == "__main__":
    log = read_ratings(locate_ratings(sys.argv[1])[0])
    splits = np.array([one_split(log, np.random.default_rng(seed)) for seed in range(SPLITS)])
    for name, aucs in zip(("fitted scores", "true ratings, 1-5", "popularity"), splits.T, strict=True):
        print(f"{name:18} AUC {aucs.mean():.3f} (from {aucs.min():.3f} to {aucs.max():.3f} in {SPLITS} splits)")
