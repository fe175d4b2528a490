"""The rows that `warploom-bench --json` prints."""

import json
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """One case of one run."""

    group: str
    case: str
    us: float
    share: float | None
    """Its speed as a share of a copy's."""
    peer: str | None
    """Marked with a star if its figure is a stated one."""
    ratio: float | None
    """The peer's time over Warploom's."""
    in_means: bool
    added_us: float | None
    """What an interface adds to the same call from Rust."""


def parse(line: str) -> Row:
    fields = json.loads(line)
    us, peer, ceiling = fields["us"], fields.get("peer"), fields.get("ceiling_gbs")
    return Row(
        group=fields["group"],
        case=fields["case"],
        us=us,
        share=fields["bytes"] / us / 1e3 / ceiling if fields.get("bytes") and ceiling else None,
        peer=peer and peer + "*" * bool(fields.get("peer_stated")),
        ratio=peer and fields["peer_us"] / us,
        in_means=fields.get("in_means", True),
        added_us=fields.get("added_us"),
    )


def read(path: Path) -> list[Row]:
    return [parse(line) for line in path.read_text(encoding="utf-8").splitlines()]


def select(rows: list[Row], group: str, cases: str = "") -> list[Row]:
    """The rows of a group in whose case a regular expression is found."""
    return [row for row in rows if row.group == group and re.search(cases, row.case)]


def compared(rows: list[Row]) -> dict[tuple[str, str], dict[str, float]]:
    """For each group and peer, the ratios of the cases that count in its mean."""
    ratios: dict[tuple[str, str], dict[str, float]] = {}
    for row in rows:
        if row.in_means and row.peer and row.ratio:
            ratios.setdefault((row.group, row.peer), {})[row.case] = row.ratio
    return ratios
