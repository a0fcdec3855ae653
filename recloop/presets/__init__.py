"""The presets: commented scenario files that can be run by name."""

from pathlib import Path


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
