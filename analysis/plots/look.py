"""What the plots have in common: palette, type, labels, panels, title and footer."""
import math
import re
import textwrap
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter

Json = dict[str, Any]

# Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white.
# Seven colours and eight shapes pair up differently 56 times.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
COLOURS = [BLUE, ORANGE, GREEN, VERMILION, "#CC79A7", "#56B4E9", "#000000"]
MARKERS = ["o", "^", "s", "D", "v", "P", "*", "<"]
INK, GREY, FAINT = "#1f2328", "#59636e", "#e4e7eb"
WIDTH_IN = 8.6
MOST_IN_LEGEND = 24


@dataclass
class Plot:
    figure: Any
    caption: str


def apply() -> None:
    """Sets the style, whatever matplotlibrc the user has."""
    matplotlib.rcdefaults()
    matplotlib.rcParams.update({
        "font.size": 9, "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "svg.fonttype": "none", "text.color": INK,
        "axes.spines.top": False, "axes.spines.right": False, "axes.edgecolor": GREY,
        "axes.labelcolor": INK, "axes.titlesize": 9.5, "axes.titlelocation": "left",
        "axes.axisbelow": True, "axes.formatter.useoffset": False, "grid.color": FAINT,
        "xtick.color": GREY, "ytick.color": GREY, "legend.frameon": False,
    })


def shorten(name: str, most: int) -> str:
    """One printable line. The middle goes, since commands often differ only at their ends."""
    line = "".join(c if c.isprintable() else " " for c in name)
    return line if len(line) <= most else line[:most // 2] + "…" + line[-(most // 2 - 1):]


def plain(line: str) -> str:
    """Keeps matplotlib from reading $x$ as mathematics."""
    return line.replace("$", r"\$")


def label(name: str, most: int = 44) -> str:
    return plain(shorten(name, most))


def with_unit(name: str, unit: str) -> str:
    return label(f"{name} ({unit})" if unit else name, 32)


def wrapped(text: str, width: int) -> str:
    return plain(textwrap.fill(shorten(text, 3 * width), width))


def level(study: Json, arm: Json, factor: int) -> str:
    return str(study["factors"][factor]["levels"][arm["levels"][factor]])


def arm_labels(study: Json) -> dict[str, str]:
    """A label for each arm, numbered where shortening would make two alike."""
    factors = study.get("factors", [])
    # A bare number says nothing without its factor.
    bare = len(factors) == 1 and factors[0]["name"] not in ("arm", "command") and all(
        re.fullmatch(r"[\d.-]+", arm["name"]) for arm in study["arms"])
    prefix = factors[0]["name"] + "=" if bare else ""
    labels = {arm["name"]: label(prefix + arm["name"]) for arm in study["arms"]}
    if len(set(labels.values())) == len(labels):
        return labels
    return {name: f"{number}: {text}" for number, (name, text) in enumerate(labels.items(), 1)}


def number(value: float, _position: int) -> str:
    return f"{value:,.10g}"


def percent(fraction: float, _position: int) -> str:
    return f"{round(100 * fraction, 8):+g}%" if abs(fraction) > 1e-12 else "0"


def show_changes(axes: Any, along: str, rows: list[Json]) -> None:
    """Labels an axis in percent. Where the changes span multiples, it is of ratios, on which half
    and double are equally far from no change; otherwise the largest would flatten the rest."""
    axis = getattr(axes, f"{along}axis")
    ratios = [1, *(1 + row[field] for row in rows for field in ("change", "low", "high")
                   if row[field] is not None)]
    if 0 < min(ratios) < max(ratios) / 5:
        getattr(axes, f"set_{along}scale")("function", functions=(
            lambda change: numpy.log1p(numpy.maximum(change, -1 + 1e-12)), numpy.expm1))
        low, high = math.log10(min(ratios)) - 0.08, math.log10(max(ratios)) + 0.08
        getattr(axes, f"set_{along}lim")(10 ** low - 1, 10 ** high - 1)
        powers = range(math.floor(low), math.ceil(high) + 1)
        axis.set_major_locator(FixedLocator(
            [step * 10.0 ** power - 1 for power in powers if power % (1 + len(powers) // 8) == 0
             for step in ((1, 2, 5) if high - low < 2.7 else (1,))]))
    axis.set_major_formatter(FuncFormatter(percent))


def series(index: int) -> Json:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def key(text: str, **style: Any) -> Any:
    """An entry for the legend."""
    return Line2D([], [], **{"linestyle": "none", **style}), text


def new_figure(height_in: float) -> Any:
    figure = Figure(figsize=(WIDTH_IN, height_in))
    FigureCanvasAgg(figure)
    return figure


def new_panels(count: int, most_across: int) -> tuple[Any, list[Any]]:
    across = min(count, most_across)
    down = math.ceil(count / across)
    figure = new_figure(3.2 if down == 1 else 2.3 * down)
    panels = [figure.add_subplot(down, across, index + 1) for index in range(count)]
    for axes in panels:
        axes.grid(axis="y")
    return figure, panels


def name_panel(axes: Any, study: Json, panel: Json) -> None:
    axes.set_ylabel(with_unit(panel["metric"], panel["unit"]))
    if any(other["case"] != "default" for other in study["panels"]):
        axes.set_title(label(panel["case"], 40))


def finish(figure: Any, study: Json, keys: list[Any]) -> None:
    """Adds the title above, and below the legend and the origin, so that a plot can travel alone.

    They lie outside the figure, which grows around them when it is saved.
    """
    figure.tight_layout(pad=0.3, h_pad=1.2, w_pad=1.5)
    height_in = figure.get_figheight()
    figure.text(0, 1 + 0.12 / height_in, wrapped(study["title"], 90),
                fontsize=11, fontweight="bold", va="bottom")
    keys, below_in = keys[:MOST_IN_LEGEND], 0.06
    if keys:
        fit_across = max(1, 118 // (max(len(text) for _, text in keys) + 9))
        down = math.ceil(len(keys) / fit_across)
        across = math.ceil(len(keys) / down)
        legend = figure.legend([handle for handle, _ in keys], ["-"] * len(keys), ncol=across,
                               loc="upper center", bbox_to_anchor=(0.5, 0), handletextpad=0.4)
        # Given directly, a label that starts with _ would be left out.
        for entry, (_, text) in zip(legend.get_texts(), keys):
            entry.set_text(text)
        below_in += 0.14 + 0.19 * down
    lines = [f"Not measured by aba. Source: {study['source']}"] if study["source"] else []
    footer = "\n".join(wrapped(line, 140) for line in [*lines, study["footer"]])
    figure.text(0, -below_in / height_in, footer, fontsize=7.5, color=GREY, va="top")


def limit_note(study: Json) -> str:
    count = len(study["panels"])
    note = f" Only {count} panels are drawn, and first those of cases that changed."
    return note if study["more_panels"] else ""
