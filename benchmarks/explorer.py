"""How fast the explorer is: `python -m benchmarks.explorer`. The page's part needs Chromium on PATH."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

from recloop.explorer.server.protocol import Request, answer
from recloop.explorer.settings.scenario_list import Library
from recloop.explorer.tab import Tab

SIZES = (2_000, 100_000)
STEPS = 5_000
FRAMES = 100
"""In each measurement of the server."""
SECONDS = 4
"""In each measurement of the page."""

# The clock changes once for each new state of the model that the page draws.
WATCH = """seconds => new Promise(done => {
    let frames = 0, longestGap = 0, last = performance.now();
    const start = last, observer = new MutationObserver(() => frames++);
    observer.observe(document.getElementById("clock"), { childList: true });
    (function tick() {
        const now = performance.now();
        [longestGap, last] = [Math.max(longestGap, now - last), now];
        if (now - start < 1000 * seconds) return requestAnimationFrame(tick);
        observer.disconnect();
        done({ rate: 1000 * frames / (now - start), frames, longestGap });
    })();
})"""


def server_costs(users: int) -> None:
    """One frame is a step of both arms, and the whole reply to the page."""
    tab = Tab(Library("opinion_loop", {"users.count": users, "steps": STEPS}))
    answer(tab, Request(id=0, do="open"))
    for first in (50, 500, 2_500, STEPS - FRAMES):
        while tab.require_open().run.step < first:
            tab.require_open().run.advance()
        start = time.process_time()
        for _ in range(FRAMES):
            reply = answer(tab, Request(id=0, do="advance"))
        cost, memory = (time.process_time() - start) / FRAMES, psutil.Process().memory_info().rss
        print(
            f"server, {users:>7,} users, from step {first:>5,}: {1000 * cost:4.1f} ms of CPU a frame, "
            f"{len(reply) / 1e3:3.0f} kB a frame, {memory / 1e6:.0f} MB resident"
        )


@contextmanager
def opened(browser: Browser, scenario: str, *settings: str) -> Iterator[Page]:
    command = [sys.executable, "-m", "recloop", "serve", scenario, "--port=0", "--no-browser"]
    with subprocess.Popen([*command, *(f"--set={each}" for each in settings)], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            address = next(word for word in server.stdout.readline().decode().split() if word.startswith("http"))
            with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                page.goto(address)
                page.click("#step")
                expect(page.locator("#clock")).to_have_text("Step 1")
                yield page
        finally:
            server.terminate()


def others_cpu_seconds() -> float:
    """Of the server and the browser together."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def page_rates(browser: Browser, users: int) -> None:
    with opened(browser, "opinion_loop", f"users.count={users}", f"steps={2 * STEPS}") as page:
        devtools = page.context.new_cdp_session(page)
        page.click("#play")
        for first in (50, STEPS):
            page.select_option("#speed", "1000")
            while (step := int(page.get_attribute("#time", "max") or 0)) < first:
                time.sleep(0.05)
            page.select_option("#speed", "60")
            start = others_cpu_seconds()
            seen = page.evaluate(WATCH, SECONDS)
            cost = (others_cpu_seconds() - start) / seen["frames"]
            devtools.send("HeapProfiler.collectGarbage")
            heap = devtools.send("Runtime.getHeapUsage")["usedSize"]
            print(
                f"page,   {users:>7,} users, from step {step:>5,}: {seen['rate']:4.1f} frames a second, "
                f"{1000 * cost:.0f} ms of CPU a frame with the server's, {heap / 1e6:.0f} MB of JavaScript heap"
            )


def slow_fit(browser: Browser) -> None:
    with opened(browser, "bubble", "catalogue.kind=synthetic", "recommender.kind=mf", "users.count=5000") as page:
        epochs = page.locator("[data-key='recommender.epochs'] input")
        epochs.fill("10000")
        epochs.press("Enter")
        expect(page.locator("#changes")).to_contain_text("10000")
        expect(page.locator("#views")).to_have_attribute("aria-busy", "false")
        began = time.perf_counter()
        page.click("#step")
        gap = page.evaluate(WATCH, 1)["longestGap"]
        said, asked = page.inner_text("#working"), time.perf_counter()
        page.keyboard.press("Home")
        expect(page.locator("#clock")).to_have_text("Step 0 of 1")
        scrub = time.perf_counter() - asked
        expect(page.locator("#clock")).to_have_text("Step 0 of 2")
        print(
            f'during an MF fit of {time.perf_counter() - began:.0f} s: the page says "{said}", '
            f"stalls for at most {gap:.0f} ms, and shows an earlier step within {1000 * scrub:.0f} ms"
        )


def main() -> None:
    for users in SIZES:
        server_costs(users)
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for users in SIZES:
            page_rates(browser, users)
        slow_fit(browser)


if __name__ == "__main__":
    main()
