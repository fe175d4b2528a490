"""Rows as pictures."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from results import Row, compared, select


def save(figure: Figure, path: Path) -> None:
    # The same rows give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "warploom"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def ratios(runs: dict[str, list[Row]], path: Path) -> None:
    """A dot for each case, by how much faster it is than its peer."""
    panels = {name: compared(rows) for name, rows in runs.items()}
    heights = [len(groups) + 1 for groups in panels.values()]
    figure = Figure(figsize=(8, 0.25 * sum(heights) + 1), layout="constrained")
    grid = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)
    for number, (axes, (name, groups)) in enumerate(zip(grid.flat, panels.items(), strict=True)):
        for line, found in enumerate(groups.values()):
            axes.plot(list(found.values()), [line] * len(found), "o", color=f"C{number}", alpha=0.45, markersize=5)
        axes.set_yticks(range(len(groups)), [f"{group}: {peer}" for group, peer in groups])
        axes.set(title=name, xscale="log", ylim=(len(groups) - 0.5, -0.5))
        axes.xaxis.set_major_formatter("{x:,g}x")
        axes.axvline(1, color="black", linewidth=0.8)
        axes.grid(axis="x", alpha=0.3)
    figure.supxlabel("The peer's time over Warploom's; right of the line is faster", fontsize="medium")
    save(figure, path)


def sizes(runs: dict[str, list[Row]], path: Path) -> None:
    """Time against size for each feature of the group `sizes`, whose cases are named "feature, elements"."""
    curves: dict[str, dict[str, dict[int, float]]] = {}
    for name, rows in runs.items():
        for row in select(rows, "sizes"):
            feature, elements = row.case.rsplit(", ", 1)
            curves.setdefault(feature, {}).setdefault(name, {})[int(elements)] = row.us
    figure = Figure(figsize=(9, 9), layout="constrained")
    grid = figure.subplots(-(-len(curves) // 4), 4, sharex=True, sharey=True, squeeze=False)
    for axes, (feature, times) in zip(grid.flat, curves.items(), strict=False):
        for name, curve in times.items():
            axes.loglog(list(curve), list(curve.values()), ".-", label=name)
        axes.set_title(feature, fontsize="medium")
        axes.grid(alpha=0.3)
    grid[0, 0].legend(fontsize="small")
    figure.supxlabel("Elements", fontsize="medium")
    figure.supylabel("Microseconds", fontsize="medium")
    save(figure, path)
