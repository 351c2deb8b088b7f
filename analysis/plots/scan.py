"""Each value against a parameter whose settings are numbers: a factor, or the cases' variable."""
import math
import re
from collections import defaultdict
from typing import Any, NamedTuple, Optional

from matplotlib.ticker import FuncFormatter, NullLocator

import interaction
import look

FEWEST_SETTINGS, MOST_TICKS, MOST_METRICS = 3, 12, 6


class Parameter(NamedTuple):
    name: str
    places: dict[tuple[str, str], tuple[float, str]]  # case and arm to x, and to its line's name


def numbers(texts: list[str]) -> Optional[list[float]]:
    try:
        values = [float(text) for text in texts]
    except ValueError:
        return None
    usable = all(map(math.isfinite, values)) and len(set(values)) >= FEWEST_SETTINGS
    return values if usable else None


def of_factor(study: look.Json, cases: list[str]) -> Optional[Parameter]:
    factors = study["factors"]
    along = next((i for i, factor in enumerate(factors) if numbers(factor["levels"])), None)
    if along is None:
        return None
    places = {}
    for arm in study["arms"]:
        others = [f"{factor['name']}: {look.level(study, arm, i)}"
                  for i, factor in enumerate(factors) if i != along and len(factor["levels"]) > 1]
        for case in cases:
            line = ", ".join([case] * (len(cases) > 1) + others)
            places[case, arm["name"]] = float(look.level(study, arm, along)), line
    return Parameter(factors[along]["name"], places)


def of_cases(study: look.Json, cases: list[str]) -> Optional[Parameter]:
    """Cases such as N=1, N=2 and N=4. With a fit they have a plot already."""
    parts = [re.fullmatch(r"(\w+)=(.*)", case) for case in cases]
    names = {part[1] if part else "" for part in parts}
    settings = numbers([part[2] for part in parts if part])
    if study["fits"] or len(names) != 1 or not settings:
        return None
    return Parameter(min(names), {(case, arm["name"]): (x, arm["name"])
                                  for case, x in zip(cases, settings) for arm in study["arms"]})


def values_of(study: look.Json, metric: str) -> dict[tuple[str, str], interaction.Estimate]:
    if study["values"]:
        return {(row["case"], row["arm"]):
                (row["value"], None if None in (ends := (row["low"], row["high"])) else ends)
                for row in study["values"]
                if row["metric"] == metric and row["value"] is not None and not row["void_cause"]}
    by_case = defaultdict(list)
    for row in study["comparisons"]:
        if row["metric"] == metric:
            by_case[row["case"]].append(row)
    return {(case, arm): estimate for case, rows in by_case.items()
            for arm, estimate in interaction.arm_values(rows).items()}


def choose_axes(axes: Any, settings: list[float], values: list[float]) -> None:
    """Settings that double or grow tenfold are spread evenly, and so are values that follow."""
    plain = FuncFormatter(look.number)
    middle = settings[len(settings) // 2]
    geometric = settings[0] > 0 and settings[-1] >= 16 * settings[0] and middle < settings[-1] / 3
    if geometric:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(plain)
    if len(settings) <= MOST_TICKS:
        axes.set_xticks(settings, [f"{x:,.10g}" for x in settings])
        axes.xaxis.set_minor_locator(NullLocator())
    if geometric and min(values) > 0 and max(values) >= 30 * min(values):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(plain)
    else:
        axes.set_ylim(bottom=0 if min(values) > 0 else None, top=max(0, axes.get_ylim()[1]) * 1.04)


def draw_panel(axes: Any, parameter: Parameter, lines: list[str], factor: float,
               values: dict[tuple[str, str], interaction.Estimate]) -> None:
    by_line = defaultdict(list)
    for key, (value, ends) in values.items():
        x, line = parameter.places[key]
        by_line[line].append((x, value * factor, ends))
    for index, line in enumerate(lines):
        style, points = look.series(index), sorted(by_line[line], key=lambda point: point[0])
        axes.plot([x for x, _, _ in points], [y for _, y, _ in points], markersize=5, **style)
        for x, _, ends in points:
            if ends:
                axes.vlines(x, ends[0] * factor, ends[1] * factor, color=style["color"], lw=1)
    choose_axes(axes, sorted({x for x, _ in parameter.places.values()}),
                [value * factor for value, _ in values.values()])
    axes.set_xlabel(look.label(parameter.name, 32))


def draw(study: look.Json) -> Optional[look.Plot]:
    cases = list(dict.fromkeys(row["case"] for row in study["values"] + study["comparisons"]))
    parameter = of_factor(study, cases) or of_cases(study, cases)
    if not parameter:
        return None
    metrics = {metric: values for metric in list(study["scales"])[:MOST_METRICS]
               if (values := values_of(study, metric))}
    if not metrics:
        return None
    lines = list(dict.fromkeys(line for _, line in parameter.places.values()))
    caption = f"Each value against {parameter.name}."
    caption += " A bar is its interval" + ("." if study["values"] else " against the baseline.")
    if len(lines) > look.MOST_IN_LEGEND:
        caption += f" These are the first {look.MOST_IN_LEGEND} lines of {len(lines)}."
        lines = lines[:look.MOST_IN_LEGEND]
    figure, all_axes = look.new_panels(len(metrics), 2)
    for axes, (metric, values) in zip(all_axes, metrics.items()):
        scale = study["scales"][metric]
        draw_panel(axes, parameter, lines, scale["factor"], values)
        axes.set_ylabel(look.with_unit(metric, scale["unit"]))
    look.finish(figure, study, [look.key(look.label(line), linestyle="-", **look.series(index))
                                for index, line in enumerate(lines) if len(lines) > 1])
    return look.Plot(figure, caption)
