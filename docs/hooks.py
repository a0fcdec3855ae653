"""What MkDocs needs to make a site of pages that are written to be read in the repository."""

import inspect
import logging
import os
import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import recloop
from recloop.core.parts.part import Part
from recloop.core.world.step_state import Encounter, Feedback
from recloop.core.world.world import World
from recloop.metrics.base import Snapshot
from recloop.recommenders.base import PlatformView

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
SECTIONS = {"tutorials": "Tutorials", "how-to": "How to", "findings": "Findings", "reference": "Reference"}
LINK_TO_A_FILE = re.compile(r"(?<=\]\()[^)#:\s]+(?=[)#])")
LOADED_FROM_A_HOST = re.compile(r'<(?:script|img|iframe|link)\b[^>]*\b(?:src|href)="((?:https?:)?//[^"]+)')
SHOWN_AS_PAGES = {".py": "python", ".toml": "toml"}
API_MARKER = "<!-- The site lists every public name here. -->"
# Members to list from base classes that have no entry of their own. True is all of them.
INHERITED = {
    "Results": True,
    "LoopModel": True,
    "SidePolicy": ["act"],
    "SlatePolicy": ["act"],
    "Part": ["idle_keys", "bytes_needed"],
    "World": ["add", "retire", "population"],
}
# The classes that users never import, by the name of the argument in which a part receives them.
HANDED_TO_PARTS = {"view": PlatformView, "now": Snapshot, "world": World, "shown": Encounter, "feedback": Feedback}

log = logging.getLogger("mkdocs.hooks")


def on_config(config: MkDocsConfig) -> None:
    """Each folder is a section. Its pages stand in the order of the index, and any others follow."""
    order = _targets(DOCS / "index.md")

    def pages_of(folder: str) -> list[str]:
        pages = sorted((DOCS / folder).glob("*.md"))
        pages.sort(key=lambda page: order.index(page) if page in order else len(order))
        return [_address(page) for page in pages]

    sections = [{title: pages_of(folder)} for folder, title in SECTIONS.items()]
    config.nav = [{"Home": "index.md"}, *sections, {"The project": ["architecture.md", "CHANGELOG.md"]}]


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Bring in the files that the pages link to outside this folder, such as the examples and the changelog."""
    linked = {target for page in DOCS.rglob("*.md") for target in _targets(page)}
    for path in sorted(target for target in linked if target.is_file() and not target.is_relative_to(DOCS)):
        content = _listing(path).encode() if path.suffix in SHOWN_AS_PAGES else path.read_bytes()
        files.append(File.generated(config, _address(path), content=content))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Point each link at its target's place in the site, and fill in the API reference."""
    address = page.file.src_uri
    if address.removesuffix(".md").endswith(tuple(SHOWN_AS_PAGES)):
        return markdown
    folder = ROOT if page.file.generated_by else (DOCS / address).parent

    def in_the_site(link: re.Match[str]) -> str:
        target = _address((folder / link[0]).resolve())
        return Path(os.path.relpath(target, Path(address).parent)).as_posix()

    markdown = LINK_TO_A_FILE.sub(in_the_site, markdown)
    markdown = markdown.replace(" ± ", " ±\N{NO-BREAK SPACE}")  # keeps a margin in one piece in a narrow table
    return markdown.replace(API_MARKER, _api()) if API_MARKER in markdown else markdown


def on_post_page(html: str, page: Page, **_: object) -> None:
    for address in LOADED_FROM_A_HOST.findall(html):
        log.warning("%s loads %s, but the site must work offline", page.file.src_uri, address)


def _targets(page: Path) -> list[Path]:
    return [(page.parent / link).resolve() for link in LINK_TO_A_FILE.findall(page.read_text("utf-8"))]


def _address(path: Path) -> str:
    """Where a file of the repository stands in the site."""
    address = path.relative_to(DOCS if path.is_relative_to(DOCS) else ROOT).as_posix()
    return f"{address}.md" if path.suffix in SHOWN_AS_PAGES else address


def _listing(path: Path) -> str:
    name = path.relative_to(ROOT).as_posix()
    ranked_low = "---\nsearch: {boost: 0.1}\n---"  # so that a search finds the manual's own pages first
    code = f"````{SHOWN_AS_PAGES[path.suffix]}\n{path.read_text('utf-8')}````"
    return f"{ranked_low}\n# {path.name}\n\nThis is `{name}` in the repository.\n\n{code}\n"


def _api() -> str:
    """An entry for each public name, headed by the name that users import and not by the module that defines it."""
    functions, classes = ["## Functions"], ["## Classes"]
    for name in recloop.__all__:
        found = getattr(recloop, name)
        if not found.__doc__:
            log.warning("recloop.%s has no docstring", name)
        entry = _entry(found, f"recloop.{name}", inherited_members=INHERITED.get(name, False))
        (classes if inspect.isclass(found) else functions).append(entry)
    classes.append(_entry(Part, "Part", inherited_members=INHERITED["Part"]))
    handed = ["## What parts are handed"]
    for argument, cls in HANDED_TO_PARTS.items():
        inherited = INHERITED.get(cls.__name__, False)
        handed.append(
            _entry(cls, f"{argument}: {cls.__name__}", inherited_members=inherited, merge_init_into_class=False)
        )
    modules = [_entry(module, module.__name__, heading_level=2) for module in (recloop.theory, recloop.testing)]
    return "\n\n".join([*functions, *classes, *handed, *modules])


def _entry(found: Any, heading: str, **options: object) -> str:
    path = found.__name__ if inspect.ismodule(found) else f"{found.__module__}.{found.__name__}"
    settings = {"heading": heading, "toc_label": heading, "heading_level": 3} | options
    return f"::: {path}\n    options: {settings}"
