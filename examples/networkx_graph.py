"""Any NetworkX graph, with prejudices and groups from its nodes."""

import networkx as nx

import recloop

if __name__ == "__main__":
    results = recloop.run(
        {
            "steps": 200,
            "network": nx.karate_club_graph(),
            "users.prejudice": {"attribute": "club", "words": {"Mr. Hi": -0.5, "Officer": 0.5}},
            "users.group": {"attribute": "club"},
            "sweep": {"opinion.social_weight": [0.0, 0.3, 1.0]},
        }
    )
    print(results.users.groupby(["opinion.social_weight", "group"])["average_opinion"].mean())
