"""Rows as Markdown tables."""

from collections.abc import Iterable
from statistics import geometric_mean

from results import Row, compared


def figure(value: float) -> str:
    """With at least three digits."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def table(head: str, rule: str, lines: Iterable[Iterable[str]]) -> str:
    cells = (" | ".join(cell.replace("*", "\\*").replace("|", "\\|") for cell in line) for line in lines)
    return "\n".join([head, rule, *(f"| {line} |" for line in cells)])


def cases(rows: list[Row]) -> str:
    def cells(row: Row) -> list[str]:
        share = f"{row.share:.0%}" if row.share and row.share >= 0.1 else ""
        return [row.case, figure(row.us), share, f"{figure(row.ratio)}x {row.peer}" if row.ratio else ""]

    return table("| Case | µs | Ceiling | Against the peer |", "|---|--:|--:|---|", map(cells, rows))


def means(rows: list[Row]) -> str:
    def cells(group: str, peer: str, ratios: dict[str, float]) -> list[str]:
        worst = min(ratios, key=ratios.__getitem__)
        mean = geometric_mean(ratios.values())
        return [group, peer, str(len(ratios)), f"{figure(mean)}x", f"{figure(ratios[worst])}x ({worst})"]

    lines = (cells(group, peer, ratios) for (group, peer), ratios in compared(rows).items())
    return table("| Group | Peer | Cases | Mean | Least |", "|---|---|--:|--:|---|", lines)


def added(rows: list[Row]) -> str:
    """For cases named "library: call, size" or "call, size": what each call adds at each size, in microseconds."""
    calls: dict[str, dict[int, float]] = {}
    for row in rows:
        call, size = row.case.rsplit(", ", 1)
        if row.added_us is not None:
            calls.setdefault(call, {})[int(size)] = row.added_us
    sizes = sorted({size for times in calls.values() for size in times})
    lines = (
        [call, *(f"{times[size]:,.2f}" if size in times else "" for size in sizes)] for call, times in calls.items()
    )
    return table(f"| Call | {' | '.join(f'{size:,}' for size in sizes)} |", "|---|" + "--:|" * len(sizes), lines)
