"""The methods text."""

import re
import shutil
from pathlib import Path

import pytest

import recloop
from recloop.study.report import write_report
from recloop.study.report.methods import methods, methods_markdown
from recloop.study.report.report_data import ReportData

OWN = '''
import recloop

class Forgetting(recloop.Process):
    """Opinions *fade* toward <0>."""

    phase = "arrive"
    rate: float = 0.0123456

    def run(self, world):
        world.users.opinion = (1 - self.rate) * world.users.opinion

class Stubborn(recloop.UserAgent):
    """They never listen."""
'''


def test_it_tells_of_the_parts_in_use_and_of_no_others_without_their_code(study, tmp_path):
    code = tmp_path / "mine.py"
    code.write_text(OWN)
    results = study(
        steps=3,
        users={"count": 10, "agents": [{"kind": f"{code}:Stubborn", "share": 0.5}]},
        processes={"forgetting": f"{code}:Forgetting"},
        changes=[{"step": 1, "recommender.kind": "thompson", "leaving.rate": 0.1}],
    )
    code.unlink()
    data = ReportData(results)
    sections = {heading: " ".join(lines) for heading, lines in methods(data).items()}
    schedule = sections["Process overview and scheduling"]
    assert re.search(r"\(1\) The process “forgetting”.*recommender chooses.*They never listen.*“leaving”", schedule)
    submodels = sections["Submodels"]
    assert all(text in submodels for text in ("Opinions *fade*", "rate = 0.0123456", "Thompson", "Leaving", "ε = 0.05"))
    assert not re.search("Exposure|Creators|Boredom|Rewiring|Joining", submodels)
    markdown = methods_markdown(data)
    assert r"Opinions \*fade\* toward \<0\>." in markdown and str(tmp_path) not in markdown


@pytest.mark.parametrize("name", ["format_1", "format_2"])
def test_an_old_folder_gets_a_whole_report_and_its_methods(name, tmp_path):
    old = recloop.load(shutil.copytree(Path(__file__).parents[1] / name, tmp_path / "old"))
    write_report(old)
    page = (old.folder / "report.html").read_text(encoding="utf-8")
    assert all(f'id="{part}"' in page for part in ("differences", "curves", "groups", "summary", "settings"))
    headings = re.findall("^## (\\w+)", (old.folder / "methods.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert headings == [
        "Purpose",
        "Entities",
        "Process",
        "Design",
        "Initialisation",
        "Input",
        "Submodels",
        "Simulation",
    ]


def test_a_question_and_an_arms_name_are_not_taken_for_paths(study, two_arms):
    arms = {"<b>a</b> <i>b</i>": two_arms["random"], "greedy": two_arms["greedy"]}
    markdown = methods_markdown(ReportData(study(arms=arms, steps=1, question="Is /this/ ~~so~~ &amp; so?")))
    assert r"Is /this/ \~\~so\~\~ \&amp; so?" in markdown
    assert r"Arm \<b\>a\</b\> \<i\>b\</i\> (the baseline)" in markdown
