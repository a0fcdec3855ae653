"""What is needed to repeat the study: its settings, inputs and versions."""

import json
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from recloop.scenario.dotted_keys import flatten
from recloop.study.report.formatting import listed, without_folders
from recloop.study.report.page import Block, Bullets, Details, Grid, Paragraph
from recloop.study.report.report_data import ReportData
from recloop.study.report.section import Section


def _written(value: Any) -> str:
    text = without_folders(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return text if len(text) <= 300 else f"{text[:300]}…"


def settings(study: ReportData) -> list[Block]:
    values: dict[str, dict[str, dict[str, None]]] = {}
    off = study.parts.never_on()
    for condition in study.manifest["conditions"]:
        for key, value in flatten(condition["settings"]).items():
            if value not in (None, [], {}) and key.partition(".")[0] not in off:
                values.setdefault(key, {}).setdefault(condition["arm"], {})[_written(value)] = None
    shared = []
    differing = []
    for key, by_arm in values.items():
        cells = [listed(list(by_arm.get(arm, ()))) for arm in study.arms]
        if len(set(cells)) == 1:
            shared.append((key, cells[0]))
        else:
            differing.append((key, *cells))
    common = Grid(pd.DataFrame(shared, columns=["Key", "Value"]), name="settings")
    if not differing:
        return [Details("Settings", [common])]
    contrast = Grid(pd.DataFrame(differing, columns=["Key", *study.arms]), name="arms")
    return [Details("How the arms differ", [contrast]), Details("Settings that they share", [common])]


def provenance(study: ReportData) -> list[Block]:
    manifest = study.manifest
    blocks = list[Block]()
    # A Windows path parts at either slash, so the report does not depend on where the study ran.
    files = {(PureWindowsPath(path).name, digest) for path, digest in manifest["inputs"].items()}
    files |= {tuple(plug_in) for condition in manifest["conditions"] for plug_in in condition["plug-ins"]}
    inputs: list[Block] = [Bullets(list(map(without_folders, manifest["notes"])))] if manifest["notes"] else []
    inputs += [Grid(pd.DataFrame(sorted(files), columns=["File", "SHA-256"]))] if files else []
    blocks += [Details("Inputs", inputs)] if inputs else []
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items())
    return [*blocks, Paragraph(f"Made with {versions}. The result folder's scenario.toml repeats the study.", "note")]


SECTION = Section("Settings and sources", 90, lambda study: settings(study) + provenance(study))
