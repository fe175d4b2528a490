"""Redraws the tables and plots of docs/benchmarks.md from the runs that lie in docs/benchmarks.

A table stands between a comment such as `<!-- cases h100 blas ^scal -->` and `<!-- end -->`. The comment's words are
the kind of table, the run and perhaps groups, with a regular expression that picks among their cases.
"""

import re
from pathlib import Path

import plots
import tables
from results import read, select

DOCS = Path(__file__).resolve().parents[3] / "docs"
KINDS = {"cases": tables.cases, "means": tables.means, "added": tables.added, "ranks": tables.ranks}
TITLES = {"h100": "H100", "cpu-2": "2 cores", "cpu-16": "16 cores"}


def main() -> None:
    folder, page = DOCS / "benchmarks", DOCS / "benchmarks.md"
    runs = {path.stem: read(path) for path in folder.glob("*.jsonl")}

    def fill(found: re.Match[str]) -> str:
        kind, run, *choice = found[1].split(" ", 3)
        rows = select(runs[run], *choice) if choice else runs[run]
        if not rows:
            raise SystemExit(f"{page}: no case matches `{found[1]}`")
        return f"<!-- {found[1]} -->\n{KINDS[kind](rows)}\n<!-- end -->"

    marked = rf"<!-- ((?:{'|'.join(KINDS)}) .*) -->\n(?s:.*?)<!-- end -->"
    page.write_text(re.sub(marked, fill, page.read_text(encoding="utf-8")), encoding="utf-8")
    titled = {title: runs[name] for name, title in TITLES.items()}
    plots.ratios(titled, folder / "ratios.svg")
    plots.sizes(titled, folder / "sizes.svg")


if __name__ == "__main__":
    main()
