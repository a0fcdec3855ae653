import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recloop.core.errors import InputError
from recloop.data.ratings.read import read_ratings
from recloop.data.tables import delimited_text

CLEAN = [(1, 10, 4.5), (2, 7, 3.0)]


def read(folder, content, **options):
    path = folder / "ratings.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_ratings(path, **options)


def rows(ratings):
    return list(zip(ratings.user_ids[ratings.user], ratings.item_ids[ratings.item], ratings.rating, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "2\t7\t3\t99\n1\t10\t4.5\t98\n",
        "1::10::4.5::98\n2::7::3::99",
        "userId,movieId,rating,timestamp\n1,10,4.5,98\n2,7,3,99\n",
        "\ufeffRating;Item ID;USER\r\n4,5;10;1\r\n;;\r\n\r\n3;7;2\r\n",
        "sep=;\nMy ratings;;\nExported;today\n\nuser;item;rating\n1;10;4.5\n# checked\n2;7;3\n",
        '"user", "title", "item", "rating"\n1, "Good,\nbad", 10, 4.5\n2, x, 7, "3"\n',
        "# item user rating\n10  1 4.5\n 7  2 3\n",
        "user,item,rating,\n1.0,10,4.5,\nuser,item,rating,\n2.0,7,3,\n",
        ",,user,item,rating,time\n,,1,10,4.5,\n,,2,7,3,\n",
        '"","user","item","rating"\n"1","1","10",4.5\n"2","2","7","3"\n',
        "My ratings\n1,10,4.5\n2,7,3\n",
    ],
)
def test_layouts_give_the_same_ratings(tmp_path, text):
    assert rows(read(tmp_path, text)) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("user,item,rating\n", "no rows"),
        (b"\x89PNG\x00\xff", "catalogue.encoding"),
        ("user,item,rating\n1,2,3\n".encode("utf-16-le"), "catalogue.encoding"),
        ("1\n2\n", "single column"),
        ("a,b,c\n1,2,3\n", "catalogue.columns"),
        ("user,item,score,stars\n1,2,3,4\n", "which column is the rating"),
        ("1,2,3,4,5\n", "catalogue.columns"),
        ("# note\n\n1,2,3\n\n1,3,660\n", "line 5: rating '660'.*catalogue.scale"),
        ('user,item,rating,text\n1,2,3,"a\n\nb"\n1,3,0,c\n', "line 5: rating '0'"),
        ("user,item,rating\n1,2,3\n1,3,4,5\n", "line 3: has 4 cells"),
        ("user,item,rating\n1,2,3\n1,3\n", "line 3: has 2 cells"),
        ("user;item;plays\n1;2;2.500\n1;3;40\n", "line 2: .*thousands"),
        ("user,item,rating\n1,2,nan\n", "line 2: rating"),
        ("user,item,rating\n1,2,3\n,2,3\n", "line 3: user is blank"),
        ("user,item,rating\n1,2,3\nNA,2,3\n", "line 3: user 'NA' is not an id"),
        ("user,item,rating\n1,2,3\n#N/A,2,3\n", "line 3: .* comment or a row"),
        ('user,item,rating\n1,"2,3\n1,3,4\n', "line 2: a quotation mark"),
        ("user,item,rating,date\n1,2,3,01/02/2024\n1,2,4,02/01/2024\n", "line 2: .*day or the month"),
        ("user,item,rating,date\n1,2,3,13/02/2024\n1,2,4,02/13/2024\n", "line 3: .*not a date"),
        ("user,item,rating,date\n1,2,3,01/02/03\n", "line 2: .*not a date"),
    ],
)
def test_faults_are_named_in_one_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, content)
    assert "ratings.csv" in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.csv.gz"])
def test_missing_files_and_folders(tmp_path, name):
    with pytest.raises(InputError, match="no such file"):
        read_ratings(tmp_path / name)
    (tmp_path / name).mkdir()
    with pytest.raises(InputError, match="is a folder"):
        read_ratings(tmp_path / name)


@pytest.mark.parametrize(
    ("late", "early"),
    [
        ("100", "99"),
        ("2024-02-01", "2024-01-02"),
        ("2024-01-01T12:00:00Z", "2024-01-01T13:00:00+02:00"),
        ("2024/10/1", "2024/9/30"),
        ("01.02.2024 9:00", "13.01.2024 10:00"),
        ("1/13/2024 1:00 PM", "1/13/2024 11:00 AM"),
        ("1 Feb 2024", "January 2 2024"),
    ],
)
def test_a_repeat_keeps_its_latest_rating(tmp_path, late, early):
    ratings = read(tmp_path, f"user,item,rating,time\n1,1,5,{late}\n1,1,2,{early}\n")
    assert rows(ratings) == [(1, 1, 5)]
    assert "1 repeat dropped" in ratings.note


def test_columns_scale_and_encoding(tmp_path):
    content = "was;wer;Note\n007;Zoë;0\n7;Zoë;10\n8;Zoë;5\n".encode("cp1252")
    options = {"columns": {"user": "wer", "item": "was", "rating": "note"}, "encoding": "cp1252"}
    ratings = pickle.loads(pickle.dumps(read(tmp_path, content, scale=(0, 10), **options)))
    assert rows(ratings) == [("Zoë", "007", 1), ("Zoë", "7", 5), ("Zoë", "8", 3)]
    with pytest.raises(InputError, match=r"line 2: .*catalogue\.scale"):
        read(tmp_path, content, scale=(1, 10), **options)


def test_parquet(tmp_path):
    frame = pd.DataFrame({"item": [10.0, 7.0, 10.0], "user": [1, 2, 1], "rating": [4.5, 3, 1]})
    frame["time"] = pd.to_datetime(["2024-03-01", "2024-01-01", "2024-02-01"], utc=True)
    frame.astype({"user": "category"}).to_parquet(tmp_path / "r.parquet")
    assert rows(read_ratings(tmp_path / "r.parquet")) == CLEAN
    frame.assign(rating=[1, None, 2]).to_parquet(tmp_path / "r.parquet")
    with pytest.raises(InputError, match="row 2: rating is blank"):
        read_ratings(tmp_path / "r.parquet")


@pytest.mark.parametrize("block", [1, 2, 3])
def test_lines_are_counted_across_blocks(tmp_path, monkeypatch, block):
    monkeypatch.setattr(delimited_text, "_BLOCK_LINES", block)
    with pytest.raises(InputError, match="line 8: rating '9'"):
        read(tmp_path, 'user,item,rating,text\n1,1,1,a\n1,2,1,"b\nc\nd"\n\n# e\n1,3,9,f\n')


@given(st.lists(st.tuples(*[st.integers(2, 5)] * 4), min_size=1), st.sampled_from([",", ";", "\t", "::", " "]))
def test_agrees_with_a_dictionary(tmp_path_factory, listed, separator):
    latest = {(user, item): rating for user, item, rating, _ in sorted(listed, key=lambda row: row[3])}
    text = "\n".join(separator.join(map(str, row)) for row in listed)
    assert rows(read(tmp_path_factory.mktemp("r"), text)) == sorted((*pair, r) for pair, r in latest.items())


@pytest.mark.parametrize(
    ("name", "scale", "counts"),
    [
        ("ml-100k/u.data", None, (100_000, 943, 1682)),
        ("ml-latest-small/ratings.csv", None, (100_836, 610, 9724)),
        ("movietweetings-100k/ratings.dat", (0, 10), (100_000, 16_554, 10_506)),
    ],
)
def test_published_files(real_data, name, scale, counts):
    ratings = read_ratings(real_data / name, scale=scale)
    assert (len(ratings.rating), len(ratings.user_ids), len(ratings.item_ids)) == counts
    assert (ratings.user.dtype, ratings.item.dtype, ratings.rating.dtype) == (np.int32, np.int32, np.float32)
