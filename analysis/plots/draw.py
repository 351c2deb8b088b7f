"""Draws the plots of `aba report`. It decides nothing: every figure comes from the JSON.

Usage: draw.py DATA [FOLDER]

DATA is what report/experiment/plot_data.c describes. The plots go into FOLDER, as SVG and PNG.
Standard output gets a JSON array with, for each study, its plots: `name`, `caption`, and `svg`
for use inside an HTML page.
"""
import io
import json
import re
import sys
import warnings
from pathlib import Path
from typing import Any, Optional

try:
    import matplotlib

    import commits
    import fit
    import forest
    import interaction
    import look
    import scan
    import trend
    import trials
    import tuning
except ImportError:
    sys.exit(69)  # EX_UNAVAILABLE: aba then tries another Python

# The plots that each kind of section may have.
KINDS = {
    "experiment": {"forest": forest.draw, "scan": scan.draw, "interaction": interaction.draw,
                   "fit": fit.draw, "trials": trials.draw},
    "trend": {"trend": trend.draw},
    "tuning": {"candidates": tuning.draw},
    "bisect": {"commits": commits.draw},
}


def file_stem(study: look.Json, taken: set[str]) -> str:
    """A name that is safe in a path and a link, and that no earlier study has."""
    first = re.sub(r"[^A-Za-z0-9]+", "-", study["experiment"]).strip("-")[:60] or "plot"
    stem, number = first, 1
    while stem.lower() in taken:
        number += 1
        stem = f"{first}-{number}"
    taken.add(stem.lower())
    return stem


def to_svg(figure: Any, name: str, bounds: Any) -> str:
    # The salt fixes the ids from run to run, and keeps those of two plots on one page apart.
    matplotlib.rcParams["svg.hashsalt"] = name
    text = io.StringIO()
    figure.savefig(text, format="svg", bbox_inches=bounds,
                   metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return text.getvalue()


def extent(figure: Any) -> Any:
    return figure.get_tightbbox(figure.canvas.get_renderer()).padded(0.1)


def check_replaceable(path: Path, earlier: bytes) -> None:
    """Ends the program if `path` holds something that does not match an earlier plot."""
    content = path.read_bytes() if path.is_file() else b""
    if content and not re.match(earlier, content, re.DOTALL):
        sys.exit(f"{path} exists, and is not one of aba's plots; move it, or name another folder")


def save(figure: Any, folder: Path, name: str) -> None:
    # aba's plots differ from matplotlib's usual ones in having no metadata, and 144 dpi.
    check_replaceable(folder / f"{name}.svg", rb'(?!.*<metadata).*<g id="figure_1">')
    check_replaceable(folder / f"{name}.png", rb"\x89PNG.{33}pHYs\0\0\x16%")
    bounds = extent(figure)
    (folder / f"{name}.svg").write_text(to_svg(figure, name, bounds), encoding="utf-8")
    figure.savefig(folder / f"{name}.png", dpi=144, bbox_inches=bounds, metadata={"Software": None})


def inline(figure: Any, name: str) -> str:
    """The <svg> element alone, without the title and the footer that the page has already."""
    for text in list(figure.texts):
        text.remove()
    svg = to_svg(figure, name, extent(figure))
    opening, rest = svg[svg.index("<svg"):].split(">", 1)
    opening = re.sub(r' xmlns(:\w+)?="[^"]*"', "", opening)
    # Every plot numbers its groups alike, and a page may use an id only once.
    return opening + ' role="img">' + re.sub(r'<g id="[^"]*"', "<g", rest)


def draw_study(study: look.Json, stem: str, folder: Optional[Path]) -> list[look.Json]:
    entries = []
    for kind, draw in KINDS[study.get("kind", "experiment")].items():
        plot = draw(study)
        if plot is None:
            continue
        name = f"{stem}-{kind}"
        if folder:
            save(plot.figure, folder, name)
        entries.append({"name": name, "caption": plot.caption, "svg": inline(plot.figure, name)})
    return entries


def main(data: str, folder: str = "") -> None:
    warnings.filterwarnings("ignore", message="Glyph .* missing")
    look.apply()
    taken: set[str] = set()
    studies = json.loads(Path(data).read_bytes())
    json.dump([draw_study(study, file_stem(study, taken), Path(folder) if folder else None)
               if study else [] for study in studies], sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
