"""Do people who are fitted to a file match the rows held out from it? Usage: python held_out.py FOLDER

The folder has the data sets of `FILES`, as published. Each user's last fifth is held out, or without times a random
fifth. The first table is the check that every study of a file makes. The second shows which recommender finds the
held-out items.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import recloop
from recloop.catalogues.held_out_rows import Responses

FILES = {
    "MovieLens 100K": {"path": "ml-100k/u.data"},
    "MovieLens latest-small": {"path": "ml-latest-small/ratings.csv"},
    "MovieTweetings": {"path": "movietweetings-100k/ratings.dat", "scale": [0, 10]},
    "FilmTrust": {"path": "filmtrust/ratings.txt"},
    "Last.fm": {"path": "lastfm/user_artists.dat"},
    "Coat": {"path": "coat/train.ascii"},
}
RECOMMENDERS = ("als", "popularity", "mf", "random")
LEAST_AUC = 0.75


def model_of(folder, name):
    catalogue = FILES[name] | {"path": Path(folder, FILES[name]["path"])}
    return recloop.LoopModel({"catalogue": catalogue, "recommender": "random", "record": {"metrics": []}}, seed=0)


def checked(model):
    """The people's RMSE and AUC, each beside its first baseline, and whether both meet their targets."""
    rmse, auc = model.config.catalogue.held_out_check(model.prepared.inputs.items)["measures"]
    users_mean = rmse["baselines"][0]
    popularity = auc["baselines"][0]
    return {
        "RMSE": rmse["people"],
        "user's mean": users_mean["value"],
        "RMSE is": users_mean["verdict"],
        "AUC": auc["people"],
        "popularity": popularity["value"],
        "AUC is": popularity["verdict"],
        "holds": users_mean["verdict"] == "better" and auc["people"] >= LEAST_AUC,
    }


def precisions(model):
    """For each recommender, the percentage of its first ten items that are held-out choices of that user."""
    rows = model.prepared.inputs.items.fit.rows
    known = Responses.of(rows.known)
    chosen = set(zip(rows.held_out.user, rows.held_out.item, strict=True))
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "known.csv")
        pd.DataFrame(vars(known)).to_csv(file, index=False)
        for name in RECOMMENDERS:
            scenario = {"catalogue": {"path": file, "truth_epochs": 1}, "recommender": name, "record": {"metrics": []}}
            platform = recloop.LoopModel(scenario, seed=0)
            platform.step()
            world = platform.world
            slates = zip(world.users.ids, world.items.ids[world.feedback.items], strict=True)
            hits = sum((user, item) in chosen for user, slate in slates for item in slate)
            found[name] = 100 * hits / (world.feedback.items.shape[1] * len(np.unique(rows.held_out.user)))
    return found


def main(folder):
    models = {name: model_of(folder, name) for name in FILES}
    for measure in (checked, precisions):
        table = pd.DataFrame.from_dict({name: measure(model) for name, model in models.items()}, orient="index")
        print(table.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main(sys.argv[1])
