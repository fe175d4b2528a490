"""The rows that `warploom-bench --json` prints."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Row:
    """One case of one run."""

    group: str
    case: str
    us: float
    share: float | None
    """Its speed as a share of a copy's."""
    ratios: dict[str, float]
    """Each peer's time over Warploom's, the main peer first. A star marks a peer whose figure is a stated one."""
    fields: dict[str, Any]


def parse(line: str) -> Row:
    fields = json.loads(line)
    us, ceiling = fields["us"], fields.get("ceiling_gbs")
    peers = [peer for peer in [fields, *fields.get("others", [])] if peer.get("peer") and not is_stall(peer, us)]
    return Row(
        group=fields["group"],
        case=fields["case"],
        us=us,
        share=fields["bytes"] / us / 1e3 / ceiling if fields.get("bytes") and ceiling else None,
        ratios={peer["peer"] + "*" * bool(peer.get("peer_stated")): peer["peer_us"] / us for peer in peers},
        fields=fields,
    )


def is_stall(peer: dict[str, Any], us: float) -> bool:
    """Two of OpenBLAS' threads sometimes share a core, and each call then takes a whole time slice."""
    return bool(peer["peer"] == "OpenBLAS" and peer["peer_us"] > 200 * us)


def read(path: Path) -> list[Row]:
    return [parse(line) for line in path.read_text(encoding="utf-8").splitlines()]


def select(rows: list[Row], groups: str, cases: str = "") -> list[Row]:
    """The rows of some groups, joined by `+`, in whose case a regular expression is found."""
    return [row for row in rows if row.group in groups.split("+") and re.search(cases, row.case)]


def compared(rows: list[Row]) -> dict[tuple[str, str], dict[str, float]]:
    """For each group and peer, the ratios of the cases that count in its mean, if there are several."""
    ratios: dict[tuple[str, str], dict[str, float]] = {}
    for row in rows:
        if not row.fields.get("in_means", True):
            continue
        for peer, ratio in row.ratios.items():
            ratios.setdefault((row.group, peer), {})[row.case] = ratio
    return {key: found for key, found in ratios.items() if len(found) > 1}
