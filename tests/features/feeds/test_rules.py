"""Who writes, whose posts reach whom, what is shared, and who is unfollowed."""

import pickle

import numpy as np
import pytest
from scipy import stats

import recloop
from recloop.features.feeds.inspection import feed_of, spread_of
from recloop.features.feeds.posting import author_rows
from recloop.model.result_tables import tables_of

LIVING = {"joining.rate": 3, "leaving.rate": 0.05, "rewiring.rate": 0.3, "rewiring.tolerance": 0.3}


def expected_feeds(world):
    """For each user and post, who first sent it and when: by plain loops."""
    users, items, shares = world.users, world.items, world.populations["shares"]
    sendings = [*zip(items.serial, items.author, items.joined, strict=True)]
    sendings += zip(shares.post, shares.sharer, shares.joined + 1, strict=True)
    hears, seen, feeds = world.ties.matrix.toarray() > 0, world.history.ineligible.toarray() > 0, {}
    for post_serial, sender_serial, since in sendings:
        post, sender = int(items.rows_of(post_serial)), int(users.rows_of(sender_serial))
        for user in np.flatnonzero(hears[:, sender]) if sender >= 0 else ():
            if users.serial[user] != items.author[post] and not seen[user, post]:
                feeds.setdefault((user, post), (sender, since))
    return feeds


@pytest.mark.parametrize("settings", [{}, LIVING, {"show_again": True, "network.directed": False}], ids=str)
def test_candidates_are_the_posts_and_shares_of_those_heard_and_never_ones_own(feed, settings):
    model = feed(**settings)
    model.begin_step()
    world, lists = model.world, model.world.candidates
    pairs, routes = zip(lists.users, lists.items, strict=True), zip(lists.sender, lists.since, strict=True)
    assert dict(zip(pairs, routes, strict=True)) == expected_feeds(world)
    assert (lists.sender != author_rows(world)[lists.items]).any()
    assert (author_rows(world) >= 0).all()  # a leaver's posts have gone


def test_posts_come_at_their_rate_with_their_noise_and_last_their_lifetime(feed):
    frozen = {"users.count": 2000, "users.prejudice": 0.2, "opinion": {"alpha": 1.0, "gamma": 0.0}}
    items = feed(5, {"rate": 0.3, "noise": 0.15, "lifetime": 2}, **frozen).catalogue
    assert set(items.joined) == {3, 4}
    assert stats.binomtest(len(items), 2 * 2000, 0.3).pvalue > 1e-3
    assert stats.kstest(items.stance, stats.norm(0.2, 0.15).cdf).pvalue > 1e-3


def test_arms_share_who_writes_when(feed):
    newest, engagement = (feed(recommender=kind).catalogue for kind in ("newest", "engagement"))
    assert np.array_equal(newest.author, engagement.author) and not np.array_equal(newest.stance, engagement.stance)


def test_outside_slots_take_their_share_and_push_the_rankers_choices_down(feed):
    dense = {"users.count": 3000, "network.degree": 20}
    plain, mixed = (feed(1, {"outside": share}, **dense).world for share in (0, 0.25))
    everyone, slates = np.arange(3000)[:, None], mixed.feedback.items
    outside = ~mixed.candidates.allow(everyone, slates) & (slates >= 0)
    assert outside.mean() == pytest.approx(0.25 * (1 - 20 / 3000), abs=4 * np.sqrt(0.25 * 0.75 / outside.size))
    assert (mixed.items.author[slates] != everyone)[slates >= 0].all()
    pushed = outside[:, 0] & ~outside[:, 1]
    assert np.mean(slates[pushed, 1] == plain.feedback.items[pushed, 0]) > 0.98  # an outside post may be a friend's


def test_shares_are_clicks_that_keep_their_origin_and_reach_counts_showings(feed):
    model = feed(8, {"keep_retired": True, "outside": 0.2}, **{"record.log": True}, **LIVING)
    tables = {name: table.to_pandas() for name, table in tables_of(model).items()}
    log, items, shares = tables["log"], tables["items"].set_index("item"), tables["shares"]
    clicks = set(log.loc[log.clicked, ["user", "item", "step"]].itertuples(index=False, name=None))
    assert set(shares[["sharer", "post", "joined"]].itertuples(index=False, name=None)) <= clicks
    assert stats.binomtest(len(shares), len(clicks), 0.4).pvalue > 1e-3
    assert shares.post.value_counts().to_dict() == items.times_shared[items.times_shared > 0].to_dict()
    passed_on = set(zip(shares.post, shares.sharer, strict=True)) | set(items.author.items())
    assert set(shares.dropna(subset="source")[["post", "source"]].itertuples(index=False, name=None)) <= passed_on
    reach = tables["users"].set_index("user").reach
    assert log["item"].map(items.author).value_counts().to_dict() == reach[reach > 0].to_dict()


def test_retired_posts_are_not_kept_unless_asked_for(feed):
    world = feed(10).world
    assert not world.items.departed and not world.populations["shares"].departed
    assert world.history.ratings.shape[1] == len(world.items) < world.items.ever / 2


def test_the_table_of_posts_names_authors_by_their_ids(feed, tmp_path):
    (tmp_path / "ties.csv").write_text("source,target\nann,bob\nbob,cy\n")
    model = feed(1, {"rate": 1}, network={"path": str(tmp_path / "ties.csv")})
    assert tables_of(model)["items"]["author"].to_pylist() == ["ann", "bob", "cy"]


def test_people_unfollow_only_who_sent_them_a_post_too_far_away(feed):
    model = feed(3, {"noise": 0.5}, rewiring={"rate": 1.0, "tolerance": 0.6})
    before = model.ties.matrix.toarray()
    model.step()
    world, after = model.world, model.ties.matrix.toarray()
    assert np.array_equal(before.sum(axis=1), after.sum(axis=1)) and (before != after).any()
    for user, opinion in enumerate(world.users.opinion):
        shown = [entry for entry in feed_of(world, user) if entry.slot is not None]
        far = {e.sharer if e.sharer >= 0 else e.author for e in shown if abs(e.stance - opinion) > 0.6}
        dropped = set(np.flatnonzero(before[user] > after[user]))
        assert dropped <= far and len(dropped) == bool(far)


def test_one_persons_feed_and_one_posts_spread_can_be_read(feed):
    world = feed(catalogue={"outside": 0.3}).world
    feeds = [feed_of(world, user) for user in range(60)]
    for user, entries in enumerate(feeds):
        slate = world.feedback.items[user]
        assert [entry.post for entry in entries if entry.slot is not None] == list(
            world.items.serial[slate[slate >= 0]]
        )
        assert sum(not entry.outside for entry in entries) == len(world.candidates.of(user))
    assert {entry.age for entries in feeds for entry in entries} == {0, 1, 2}
    shared = next(entry for entries in feeds for entry in entries if entry.sharer >= 0)
    spread = spread_of(world, shared.post)
    assert shared.sharer in spread.sharer and set(spread.source) <= {-1, shared.author, *spread.sharer}


def test_a_twin_is_the_random_arm_and_a_copy_goes_on_alike(feed):
    model = feed(4, {"outside": 0.2}, recommender="bridging", **LIVING, **{"record.twin": True})
    copies = [model, model.fork(), pickle.loads(pickle.dumps(model))]
    for each in copies * 3:
        each.step()
    assert all(np.array_equal(each.users.opinion, model.users.opinion) for each in copies)
    random = feed(7, {"outside": 0.2}, recommender="random", **LIVING)
    assert np.array_equal(model.twin.world.users.opinion, random.users.opinion)


@pytest.mark.parametrize("settings", [{"catalogue.rate": 0}, {"leaving.rate": 1}], ids=str)
@pytest.mark.parametrize("ranker", ["engagement", "bridging"])
def test_a_feed_goes_on_without_posts_or_people(feed, ranker, settings):
    model = feed(3, {"outside": 0.5}, recommender=ranker, **{"rewiring.rate": 1.0}, **settings)
    assert len(model.catalogue) == 0 and np.isnan(model.recorder.row["amplification"])


def test_friends_act_through_the_feed_alone_by_default(feed):
    assert feed(0, opinion="backfire").config.opinion.social_weight == 0
    assert feed(0, **{"opinion.social_weight": 0.2}).config.opinion.social_weight == 0.2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"catalogue": "posts"}, "posts needs ties, and so a network of kind"),
        (
            {"recommender": {"kind": "explore", "inner": "bridging"}},
            'bridging needs authors, and so a catalogue of kind "posts"',
        ),
        (
            {"network": "random", "rewiring.judged_by": "posts"},
            'judged_by: posts needs authors, and so a catalogue of kind "posts"',
        ),
        ({"catalogue": {"kind": "posts", "rate": 2}, "network": "random"}, "catalogue.rate"),
        ({"catalogue": "posts", "network": "random", "drift.rate": 0.1}, "drift: needs tastes"),
    ],
)
def test_what_cannot_work_is_refused_in_one_line(settings, message):
    with pytest.raises(recloop.InputError, match=message) as refusal:
        recloop.LoopModel(seed=0, **settings)
    assert "\n" not in str(refusal.value)
