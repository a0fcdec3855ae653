import numpy as np
import pytest


@pytest.fixture
def files_with_genres(tmp_path):
    """A catalogue of 30 users' ratings of 60 items, some of which have several genres."""
    rng = np.random.default_rng(0)
    pairs = [(user, item) for user in range(30) for item in range(60) if (user + item) % 4 == 0]
    ratings = "".join(f"u{user},film {item},{rng.integers(1, 6)}\n" for user, item in pairs)
    (tmp_path / "ratings.csv").write_text("user,item,rating\n" + ratings)
    genres = ["Drama", "Comedy", "Drama|War", "Comedy|War|Drama"]
    (tmp_path / "items.csv").write_text("id,genres\n" + "".join(f"film {n},{genres[n % 4]}\n" for n in range(60)))
    return {"path": str(tmp_path / "ratings.csv"), "items": str(tmp_path / "items.csv"), "stance": [-1, 1]}
