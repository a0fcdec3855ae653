"""Every public name, and every member that the API reference lists, has a docstring that names its arguments."""

import inspect
import re
import runpy
from functools import cached_property
from pathlib import Path

import pytest

import recloop

ROOT = Path(__file__).parents[2]
pytest.importorskip("mkdocs")
HOOKS = runpy.run_path(str(ROOT / "docs" / "hooks.py"))
LEFT_OUT = re.compile("|".join(re.findall(r'- "!(.+)"', (ROOT / "mkdocs.yml").read_text("utf-8"))))


def public_objects():
    yield from (getattr(recloop, name) for name in recloop.__all__)
    yield from (HOOKS["Part"], *HOOKS["HANDED_TO_PARTS"].values())
    for module in (recloop.theory, recloop.testing):
        for name, found in vars(module).items():
            if getattr(found, "__module__", None) == module.__name__ and not LEFT_OUT.search(name):
                yield found


def members_of(cls):
    inherited = HOOKS["INHERITED"].get(cls.__name__, [])
    for name in dir(cls) if inherited is True else [*vars(cls), *inherited]:
        member = inspect.getattr_static(cls, name)
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        function = member.func if isinstance(member, cached_property) else function
        if inspect.isfunction(function) and function.__module__.startswith("recloop.") and not LEFT_OUT.search(name):
            yield name, function


def faults(label, text, function=None):
    if not text:
        return [f"{label} has no docstring"]
    arguments = inspect.signature(function).parameters.keys() - {"self", "cls"} if function else ()
    return [f"{label} does not name {name}" for name in sorted(arguments) if not re.search(rf"\b{name}\b", text)]


def faults_of(found):
    if not inspect.isclass(found):
        return faults(found.__name__, found.__doc__, found)
    # Users call only the constructors that are not Mesa's, pydantic's or the simulator's own business.
    is_constructed = found in (recloop.LoopModel, recloop.Results, recloop.Column, recloop.Plausible)
    listed = faults(found.__name__, found.__doc__, found.__init__ if is_constructed else None)
    for name, function in members_of(found):
        listed += faults(f"{found.__name__}.{name}", inspect.getdoc(function), function)
    return listed


def test_every_public_name_and_member_is_documented():
    assert not [fault for found in public_objects() for fault in faults_of(found)]


def test_a_missing_docstring_or_argument_is_found():
    def bare(rate): ...

    def partial(rate, seed):
        """Leave at this rate."""

    assert faults_of(bare) == ["bare has no docstring"]
    assert faults_of(partial) == ["partial does not name seed"]
