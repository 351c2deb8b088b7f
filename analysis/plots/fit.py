"""The straight line of each arm across the cases, over the means that were measured."""
from operator import itemgetter
from typing import Optional

import look


def draw(study: look.Json) -> Optional[look.Plot]:
    lines = {line["arm"]: line for line in study["fits"]
             if None not in (line["fixed"]["value"], line["per_size"]["value"])}
    sizes = {case["name"]: case["size"] for case in study["cases"] if case["size"] is not None}
    if not lines or not sizes:
        return None
    first = study["fits"][0]
    panels = [panel for panel in study["panels"] if panel["metric"] == first["metric"]]
    scale = min(panels, key=itemgetter("factor"), default={**first, "factor": 1})
    figure, (axes,) = look.new_panels(1, 1)
    keys = []
    for index, (arm, text) in enumerate(look.arm_labels(study).items()):
        if arm not in lines:
            continue
        style, ends = look.series(index), [min(0, *sizes.values()), max(sizes.values())]
        fixed, slope = lines[arm]["fixed"]["value"], lines[arm]["per_size"]["value"]
        axes.plot(ends, [(fixed + slope * x) * scale["factor"] for x in ends],
                  color=style["color"], linewidth=1)
        rows = [row for row in study["summaries"]
                if (row["arm"], row["metric"]) == (arm, first["metric"]) and row["case"] in sizes]
        axes.plot([sizes[row["case"]] for row in rows],
                  [row["mean"] * scale["factor"] for row in rows], linestyle="none", **style)
        keys.append(look.key(text, linestyle="-", **style))
    axes.set_xlabel(look.label(first["size"] or "size"))
    axes.set_ylabel(look.label(first["metric"] + (f" ({scale['unit']})" if scale["unit"] else "")))
    axes.set_xlim(left=min(0, *sizes.values()))
    axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
    look.finish(figure, study, keys if len(study["arms"]) > 1 else [])
    return look.Plot(figure, "Means of the cases, and the line fitted to them. Where it meets the "
                             "axis is the fixed cost.")
