"""A small cut of matplotlib's own font.

A PDF embeds the letters that it uses. Picking them from all of DejaVu Sans takes longer than drawing the figure, so
the common ones are picked once. Any other letter still comes from the whole font.
"""

import atexit
import shutil
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib import font_manager, get_data_path

WHOLE_FONT = "DejaVu Sans"
_SMALL_FONT = "DejaVu Sans for recloop"
_COMMON = "".join(map(chr, range(32, 127))) + "±−–×·…‘’“”αβγελτ≥≤→"


@cache
def font_families() -> list[str]:
    """For matplotlib's `font.family`."""
    folder = tempfile.mkdtemp(prefix="recloop-font-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    whole = str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    path = str(Path(folder, "small.ttf"))
    options = subset.Options(legacy_kern=True, notdef_outline=True, name_IDs=["*"], glyph_names=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    with subset.load_font(whole, options) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(text=_COMMON)
        cutter.subset(font)
        subset.save_font(font, path, options)
    known = font_manager.fontManager.ttflist
    faces = [replace(face, name=_SMALL_FONT) for face in known if face.name == WHOLE_FONT]  # bold and oblique too
    known += [replace(face, fname=path) if Path(face.fname).name == Path(whole).name else face for face in faces]
    return [_SMALL_FONT, WHOLE_FONT]
