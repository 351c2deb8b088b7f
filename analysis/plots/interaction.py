"""One factor along the axis and a line for each setting of the others: parallel lines mean that
the factors do not interact."""
from collections import defaultdict
from typing import Any, Optional

from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

import look

Bounds = Optional[tuple[float, float]]
Estimate = tuple[float, Bounds]


def bounds(row: look.Json) -> Bounds:
    """The interval of the change, in the metric's unit."""
    difference, base = row["difference"], row["baseline_value"]
    low, high = (difference or row)["low"], (difference or row)["high"]
    if None in (low, high, base):
        return None
    return (base + low, base + high) if difference else (base * (1 + low), base * (1 + high))


def arm_values(rows: list[look.Json]) -> dict[str, Estimate]:
    """Of one case and metric. Void arms are left out: a line through one would be an answer."""
    values: dict[str, Estimate] = {}
    for row in rows:
        if row["baseline_value"] is not None:
            values.setdefault(row["baseline"], (row["baseline_value"], None))
        if row["arm_value"] is not None and row["verdict"] != "void":
            values[row["arm"]] = row["arm_value"], bounds(row)
    return values


def draw_panel(axes: Any, study: look.Json, panel: look.Json, levels: list[str],
               lines: dict[str, dict[str, str]]) -> None:
    factor = panel["factor"]
    values = arm_values([row for row in study["comparisons"]
                         if (row["case"], row["metric"]) == (panel["case"], panel["metric"])])
    for index, arms in enumerate(lines.values()):
        style = look.series(index)
        aside = (index - (len(lines) - 1) / 2) * min(0.05, 0.4 / len(lines))
        points = [(place + aside, *values[arms[level]]) for place, level in enumerate(levels)
                  if arms.get(level) in values]
        axes.plot([x for x, _, _ in points], [y * factor for _, y, _ in points], **style)
        for x, _, ends in points:
            if ends:
                axes.vlines(x, ends[0] * factor, ends[1] * factor, color=style["color"], lw=1)
    # Effects are ratios, so only on this scale do factors that do not interact give parallel lines.
    heights = [height for value, ends in values.values() for height in (value, *(ends or ()))]
    if heights and min(heights) > 0:
        axes.set_yscale("log")
        if max(heights) < 10 * min(heights):
            axes.yaxis.set_major_locator(MaxNLocator(nbins=6, steps=[1, 2, 5, 10]))
        else:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(FuncFormatter(look.number))
        axes.yaxis.set_minor_locator(NullLocator())
    axes.set_xticks(range(len(levels)), [look.label(level, 18) for level in levels])
    if len(levels) > 4:
        axes.tick_params(axis="x", labelrotation=30)
    axes.set_xlim(-0.4, len(levels) - 0.6)


def draw(study: look.Json) -> Optional[look.Plot]:
    factors, panels = study["factors"], study["panels"]
    varied = [index for index, factor in enumerate(factors) if len(factor["levels"]) > 1]
    if len(varied) < 2 or not panels or not study["comparisons"]:
        return None
    along = [index for index in varied if factors[index]["name"] != study["compare"]][-1]
    lines: dict[str, dict[str, str]] = defaultdict(dict)
    for arm in study["arms"]:
        name = ", ".join(f"{factors[index]['name']}: {look.level(study, arm, index)}"
                         for index in varied if index != along)
        lines[name][look.level(study, arm, along)] = arm["name"]
    figure, all_axes = look.new_panels(len(panels), 2 if len(panels) == 4 else 3)
    for axes, panel in zip(all_axes, panels):
        draw_panel(axes, study, panel, factors[along]["levels"], lines)
        axes.set_xlabel(look.label(factors[along]["name"], 32))
        look.name_panel(axes, study, panel)
    look.finish(figure, study, [look.key(look.label(name), linestyle="-", **look.series(index))
                                for index, name in enumerate(lines)])
    return look.Plot(figure, "Parallel lines mean that the factors do not interact. A bar is the "
                             "interval against that arm's baseline." + look.limit_note(study))
