"""Rows as Markdown tables."""

from collections.abc import Iterable
from statistics import geometric_mean

from results import Row, compared


def figure(value: float) -> str:
    """With three digits or more, or two below 1."""
    if value >= 99.5:
        return f"{value:,.0f}"
    return f"{max(value, 1):#.3g}" if value >= 0.995 else f"{value:#.2g}"


def table(head: str, rule: str, lines: Iterable[Iterable[str]]) -> str:
    cells = (" | ".join(cell.replace("*", "\\*").replace("|", "\\|") for cell in line) for line in lines)
    return "\n".join([head, rule, *(f"| {line} |" for line in cells)])


def cases(rows: list[Row]) -> str:
    def cells(row: Row) -> list[str]:
        share = f"{row.share:.0%}" if row.share and row.share >= 0.1 else ""
        peers = "; ".join(f"{figure(ratio)}x {peer}" for peer, ratio in row.ratios.items() if peer != "Rust")
        return [row.case, figure(row.us), share, peers]

    lines = list(map(cells, rows))
    if any(share for _, _, share, _ in lines):
        return table("| Case | µs | Ceiling | Against the peer |", "|---|--:|--:|---|", lines)
    return table("| Case | µs | Against the peer |", "|---|--:|---|", ([*line[:2], line[3]] for line in lines))


def means(rows: list[Row]) -> str:
    def cells(group: str, peer: str, ratios: dict[str, float]) -> list[str]:
        worst = min(ratios, key=ratios.__getitem__)
        mean = geometric_mean(ratios.values())
        return [group, peer, str(len(ratios)), f"{figure(mean)}x", f"{figure(ratios[worst])}x ({worst})"]

    lines = (cells(group, peer, ratios) for (group, peer), ratios in compared(rows).items())
    return table("| Group | Peer | Cases | Mean | Least |", "|---|---|--:|--:|---|", lines)


def added(rows: list[Row]) -> str:
    """For cases named "call, size" or "library: call, size": the most that each call takes beyond Rust's."""
    calls: dict[str, dict[str, list[float]]] = {}
    for row in rows:
        library, _, call = row.case.rsplit(", ", 1)[0].rpartition(": ")
        calls.setdefault(call, {}).setdefault(library or "C", []).append(row.fields["added_us"])
    libraries = list(dict.fromkeys(library for times in calls.values() for library in times))
    lines = (
        [call, *(f"{max(times[library]):,.2f}" if library in times else "" for library in libraries)]
        for call, times in calls.items()
    )
    return table(f"| Call | {' | '.join(libraries)} |", "|---|" + "--:|" * len(libraries), lines)


def ranks(rows: list[Row]) -> str:
    def cells(row: Row) -> list[str]:
        memory = (figure(row.fields[name] / 1e6) for name in ("peak_bytes", "peer_peak_bytes"))
        return [row.case, str(row.fields["ranks"]), figure(row.us / 1e3), f"{row.ratios['threads']:.0%}", *memory]

    ordered = sorted(rows, key=lambda row: (row.case, row.fields["ranks"]))
    head = "| Case | Ranks | ms | Speed | A rank's MB | Threads' MB |"
    return table(head, "|---|--:|--:|--:|--:|--:|", map(cells, ordered))
