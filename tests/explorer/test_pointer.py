"""A pointer that presses, moves and lets go as a hand does, in Chromium and in Firefox.

Playwright drives only its own build of Firefox, so that one is driven by Selenium.
"""

import re
import shutil
import time

import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from recloop.study.report.page import Details, Grid, Link, Paragraph, write_page

PLACE = """(selector, share) => {
    const element = document.querySelector(selector);
    element.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = element.getBoundingClientRect();
    return [Math.round(x + share * width), Math.round(y + height / 2)];
}"""
INKED = """selector => {
    const canvas = document.querySelector(selector);
    return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
}"""
HALF_A_THUMB = 0.07  # of a slider's width. Its values run between the thumb's middles, not from edge to edge.
FEED = {"users.count": 30, "network.degree": 6, "catalogue.rate": 1, "steps": 10_000, "arms": {}}


class Hand:
    """A subclass has a browser to `open` a server's page in, `run` a function in, and send the pointer and keys to."""

    def until(self, function, *arguments):
        return WebDriverWait(None, 90, 0.1).until(lambda _: self.run(function, *arguments), f"{function} {arguments}")

    def text(self, selector):
        return self.run("selector => document.querySelector(selector)?.textContent ?? ''", selector)

    def see(self, selector, pattern):
        matches = "(selector, pattern) => RegExp(pattern).test(document.querySelector(selector)?.textContent)"
        self.until(matches, selector, f"^{pattern}$")

    def point_at(self, selector, share=0.5):
        self.move(*self.run(PLACE, selector, share))

    def click(self, selector, share=0.5):
        self.point_at(selector, share)
        self.down()
        time.sleep(0.1)
        self.up()

    def drag(self, selector, start, end):
        self.point_at(selector, start)
        self.down()
        for share in ((start + end) / 2, end):
            time.sleep(0.1)
            self.point_at(selector, share)
        self.up()

    def let_steps_pass(self):
        latest = "document.getElementById('time').max"
        self.until(f"step => {latest} > step + 1", int(self.run(f"() => {latest}")))


class InChromium(Hand):
    def __init__(self, visit):
        self.visit = visit

    def open(self, server):
        self.page = self.visit(server)

    def run(self, function, *arguments):
        return self.page.evaluate(f"given => ({function})(...given)", list(arguments))

    def move(self, x, y):
        self.page.mouse.move(x, y)

    def down(self):
        self.page.mouse.down()

    def up(self):
        self.page.mouse.up()

    def enter(self, text=""):
        self.page.keyboard.type(text + "\n")

    def tab(self):
        self.page.keyboard.press("Tab")


class InFirefox(Hand):
    def __init__(self, browser):
        self.browser = browser

    def open(self, server):
        self.browser.get(server.page)
        self.see("#clock", "Step 0")

    def run(self, function, *arguments):
        return self.browser.execute_script(f"return ({function})(...arguments)", *arguments)

    def move(self, x, y):
        actions = ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(x, y)
        actions.perform()

    def down(self):
        ActionChains(self.browser).click_and_hold().perform()

    def up(self):
        ActionChains(self.browser).release().perform()

    def type(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def enter(self, text=""):
        self.type(text, Keys.ENTER)

    def tab(self):
        self.type(Keys.TAB)


@pytest.fixture(scope="module")
def firefox_program():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("the explorer's Firefox tests need Firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(1366, 850)
        yield browser


@pytest.fixture
def firefox(firefox_program):
    yield InFirefox(firefox_program)
    firefox_program.get("about:blank")  # an open page would go on drawing


@pytest.fixture(params=["chromium", "firefox"])
def hand(request):
    if request.param == "firefox":
        return request.getfixturevalue("firefox")
    return InChromium(request.getfixturevalue("visit"))


def test_sliders_and_links_obey_the_hand_at_rest_and_during_play(serving, hand):
    def set_to():
        return float(re.search(r"catalogue.reshare → ([\d.]+)$", hand.text("#changes"))[1])

    hand.open(serving("bubble", catalogue="posts", recommender="newest", network="random", **FEED))
    slider = "[id='slider:catalogue.reshare']"
    hand.click("#step")
    hand.see("#clock", "Step 1")
    hand.click(slider, 0.5)
    hand.see("#changes", r"\(1\) Step 1: .*")
    assert set_to() == pytest.approx(0.5, abs=HALF_A_THUMB)

    hand.click("#user-id")
    hand.enter("0")
    hand.see("#person h2", "User 0")
    hand.click("#play")
    hand.let_steps_pass()
    hand.drag(slider, 0.5, 0.2)
    hand.see("#changes", r".*\(2\) Step \d+: .*")
    assert set_to() == pytest.approx(0.2, abs=HALF_A_THUMB)

    # The feed changes until the very press, so the link to follow is whichever lies under the pointer then.
    hand.run("() => addEventListener('pointerdown', ({ target }) => { window.pressed = target.textContent })")
    hand.point_at("#person .feed button")
    hand.down()
    hand.let_steps_pass()
    hand.up()
    hand.see("#network .spread", f".*ost {hand.run('() => window.pressed')}\\b.*")

    hand.run("() => document.querySelector('#person .card-head button:last-child').focus()")
    hand.tab()
    hand.let_steps_pass()
    assert hand.run("() => document.activeElement.matches('#person .feed button')")
    hand.tab()
    hand.enter()
    hand.see("#person h2", r"User [1-9]\d*")

    assert hand.text("#play") == "Pause"
    hand.drag("#time", 0.99, 0.5)
    hand.see("#play", "Play")
    # The steps that the thumb passed are drawn first, so wait for the one at which it was let go.
    hand.until(
        r"""() => {
            const [shown, latest] = document.getElementById("clock").textContent.replaceAll(",", "").match(/\d+/g);
            return Math.abs(shown - latest / 2) <= latest / 10 + 2;
        }"""
    )


def test_a_reports_link_opens_the_closed_fold_that_it_leads_into_in_firefox(firefox, tmp_path):
    table = Grid(pd.DataFrame({"Arm": ["random"]}), name="inside")
    filler = [Paragraph("A line.")] * 80
    blocks = [Paragraph([Link("The table", "inside")]), *filler, Details("Outer", [Details("Inner", [table])])]
    write_page(tmp_path / "report.html", "A report", blocks)
    firefox.browser.get((tmp_path / "report.html").as_uri())
    in_sight = """() => {
        const cell = document.querySelector("#inside td"), { x, y, height } = cell.getBoundingClientRect();
        return document.elementFromPoint(x + 2, y + height / 2) === cell;
    }"""
    assert not firefox.run(in_sight)
    firefox.click("a")
    firefox.until(in_sight)


def test_a_run_is_drawn_edited_inspected_and_kept_in_firefox(serving, firefox):
    firefox.open(serving("echo_chambers", **{"users.count": 30}))
    firefox.click("#step")
    firefox.see("#clock", "Step 1")
    for view in ("opinions", "network", "chart-distribution"):
        firefox.until(INKED, f"#{view} canvas")

    epsilon = "[data-key='recommender.epsilon']"
    firefox.click(f"{epsilon} [type=text]", 0.9)
    firefox.enter(Keys.BACKSPACE * 4 + "zero")
    firefox.see(f"{epsilon} .problem", "“zero” is not a number")
    firefox.enter(Keys.BACKSPACE * 4 + "0,1")
    firefox.see("#changes", r"\(1\) Step 1 in A: recommender.epsilon → 0\.1")

    firefox.run("() => document.getElementById('scenario').focus()")
    firefox.type("jr", Keys.ARROW_RIGHT)
    firefox.see("#clock", "Step 2")
    firefox.click("#user-id")
    firefox.enter("7")
    firefox.see("#person h2", "User 7")
    firefox.type(Keys.HOME)
    firefox.see("#clock", "Step 0 of 2")
    firefox.browser.refresh()
    firefox.see("#clock", "Step 0 of 2")
    firefox.see("#person .beliefs td + td", "unknown")
