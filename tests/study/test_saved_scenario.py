"""The scenario that a result folder keeps, after the folder or its whole project has moved."""

import tomllib

import pytest

import recloop

PART = """
from pathlib import Path

import recloop


class Offset(recloop.Metric):
    source: Path = Path("offset.txt")
    more: list[Path] = []
    unwritten: Path = Path("not-there.txt")
    text: str = ""

    def measure(self, now):
        return sum(float(path.read_text()) for path in [self.source, *self.more]) + len(self.text)


class Leans(recloop.Response):
    source: Path

    def click_chance(self, shown):
        return shown.filled * float(self.source.read_text())
"""

SCENARIO = """
steps = 2
users.prejudice = {{ path = "data/people.csv", column = "leaning" }}
metrics.offset = {{ kind = "part.py:Offset", more = ["offset.txt", '{outside}'], text = '{text}' }}
arms.plain = {{}}
arms.late.changes = [{{ step = 1, response = {{ kind = "part.py:Leans", source = "data/chance.txt" }} }}]
sweep.network = ["data/a.csv", "data/b.csv"]
"""


@pytest.mark.parametrize(("out", "moved"), [("first", "project"), ("results/first", "project"), ("first", "results")])
def test_it_gives_the_same_tables_from_anywhere_after_a_move(tmp_path, monkeypatch, assert_same, out, moved):
    project, outside = tmp_path / "project", tmp_path / "outside.txt"
    text = str(project / "only text")
    (project / "data").mkdir(parents=True)
    outside.write_text("2")
    files = {
        "part.py": PART,
        "offset.txt": "0.5",
        "scenario.toml": SCENARIO.format(outside=outside, text=text),
        "data/chance.txt": "0.25",
        "data/people.csv": "user,leaning\nann,0.5\nbo,-0.5\ncy,0.1\n",
        "data/a.csv": "source,target\nann,bo\nbo,cy\n",
        "data/b.csv": "source,target\nann,cy\nbo,cy\n",
    }
    for name, content in files.items():
        (project / name).write_text(content)
    monkeypatch.chdir(project)
    recloop.run("scenario.toml", out, jobs=1, report=False)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "deeper").mkdir()
    target = tmp_path / "deeper" / "moved"
    saved = project.rename(target) / out if moved == "project" else (project / out).rename(target)
    again = recloop.run(saved / "scenario.toml", jobs=1, report=False)
    assert_same(again, recloop.load(saved))
    assert set(again.metrics.offset) == {3 + len(text)}
    assert "unwritten" not in tomllib.loads((saved / "scenario.toml").read_text())["metrics"]["offset"]


class Capped(recloop.Metric):
    cap: float | None = 0.5

    def measure(self, now):
        return self.cap or 1


def test_none_from_python_does_not_turn_into_the_default(tmp_path):
    recloop.run({"steps": 1, "metrics.own": {"kind": Capped, "cap": None}}, tmp_path, jobs=1, report=False)
    with pytest.raises(recloop.InputError, match=r"None from Python.* is not kept in a file"):
        recloop.run(tmp_path / "scenario.toml")
