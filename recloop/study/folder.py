"""The result folder: one command at a time, and each file either whole or absent."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import pyarrow as pa

from recloop.core.errors import InputError
from recloop.core.settings import Table
from recloop.model.overrides import flatten
from recloop.study.job import Output
from recloop.study.plan import Run, describe

FORMAT_VERSION = 1
TABLES = ("metrics", "users", "panel", "groups", "items", "outcomes", "summary")

_LOCK, _SCRATCH = ".lock", ".partial"
_WRITTEN = ("runs", "figures", "report.html", "summary.csv", "scenario.toml", *(f"{name}.parquet" for name in TABLES))
_ROWS_PER_BATCH = 500_000


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: is missing or damaged") from error


def read_manifest(folder: Path) -> Table:
    manifest = read_json(folder / "manifest.json") if (folder / "manifest.json").is_file() else None
    if not isinstance(manifest, dict) or type(version := manifest.get("format_version")) is not int:
        raise InputError(f"{folder}: is not a recloop result folder")
    if version > FORMAT_VERSION:
        raise InputError(f"{folder}: has format {version}, from a newer recloop; upgrade to open it")
    return manifest


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once it is whole."""
    scratch = path.with_name(f"{_SCRATCH}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        _remove(scratch)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class ResultFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._runs = path, path / "runs"

    @contextmanager
    def claimed(self, overwrite: bool) -> Iterator[None]:
        """Hold the folder for this command. Only an empty folder or one of ours is ever written to."""
        self._refuse_if_foreign()
        new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"{self.path}: another recloop command is writing here; wait for it to end") from None
        try:
            if overwrite or not (self.path / "manifest.json").exists():
                self.write_manifest({})
            stale = [*self.path.glob(f"{_SCRATCH}*"), *self._runs.glob(f"{_SCRATCH}*")]
            for path in stale + [self.path / name for name in _WRITTEN if overwrite]:
                _remove(path)
            self._runs.mkdir(exist_ok=True)
            yield
        finally:
            if new and all(path.name in (_LOCK, "manifest.json", "runs") for path in self.path.rglob("*")):
                shutil.rmtree(self.path, ignore_errors=True)  # nothing finished, so nothing is left behind
            lock.release()

    def _refuse_if_foreign(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path}: is a file; --out needs a folder")
        if (self.path / "manifest.json").exists():
            read_manifest(self.path)
        elif any(not path.name.startswith((_LOCK, _SCRATCH)) for path in self.path.glob("*")):
            raise InputError(f"{self.path}: holds files that are not recloop's results; choose another --out")

    def write_manifest(self, content: Table) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1, ensure_ascii=False)
        write_text(self.path / "manifest.json", text + "\n")

    def missing(self, runs: list[Run]) -> list[Run]:
        """The runs still to do. Any stored run that is not exactly one of `runs` is an error."""
        wanted = {run.key: run for run in runs}
        for stored in sorted(self._runs.glob("[!.]*")):
            record, run = read_json(stored / "run.json"), wanted.pop(stored.name, None)
            fault = _difference(record["identity"], run.condition.identity) if run else "is not part of this study"
            if fault:
                raise InputError(
                    f"{self.path}: the stored run ({describe(record['name'])}) {fault}; "
                    "choose another --out, or pass --overwrite to replace the results"
                )
        return list(wanted.values())

    def save(self, run: Run, output: Output) -> None:
        record = {
            "name": run.name,
            "identity": run.condition.identity,
            "outcomes": output.outcomes,
            "metrics": output.metrics,
        }
        with replacing(self._runs / run.key) as scratch:
            scratch.mkdir()
            (scratch / "run.json").write_text(json.dumps(record), encoding="utf-8")
            for name, table in output.tables.items():
                with pa.ipc.new_file(scratch / f"{name}.arrow", table.schema) as file:
                    file.write_table(table, _ROWS_PER_BATCH)

    def record_of(self, run: Run) -> Table | None:
        folder = self._runs / run.key
        return read_json(folder / "run.json") if folder.exists() else None

    def part(self, run: Run, table: str) -> Path:
        return self._runs / run.key / f"{table}.arrow"


def _difference(stored: Table, wanted: Table) -> str | None:
    if stored["version"] != wanted["version"]:
        return f"was made by recloop {stored['version']}, not {wanted['version']}"
    old, new = flatten(stored["settings"]), flatten(wanted["settings"])
    for key in new | old:
        if old.get(key) != new.get(key):
            return f"differs in {key}: it has {json.dumps(old.get(key))}, and the scenario {json.dumps(new.get(key))}"
    for kind in ("inputs", "plug-ins"):
        if stored[kind] != wanted[kind]:
            changed = [name for name, digest in wanted[kind] if [name, digest] not in stored[kind]]
            return f"differs in its {kind}: {', '.join(changed) or 'their list'} has changed"
    return None
