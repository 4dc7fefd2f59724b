"""Sets the two binaries' figures side by side, against the targets."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rig import Document

BINARIES = ("old", "new")
TIMES_FASTER = {"shop": 3, "zoo": 3, "mended": 3, "slow": 2, "routes": 2}
TIMES_SOONER = {"shop": 5, "zoo": 5}
MOST_DUMPS = {"shop": 15, "zoo": 15}


@dataclass
class Line:
    """A figure of both binaries. The limits are for the new one."""

    title: str
    old: float | None
    new: float | None
    least: float | None = None
    most: float | None = None
    least_ratio: float | None = None

    def cells(self) -> list[str]:
        ratio = self.old / self.new if self.old and self.new else None
        value, target, is_met = self.new, "", False
        if self.least_ratio is not None:
            value, target = ratio, f"ratio >= {self.least_ratio:g}"
            is_met = value is not None and value >= self.least_ratio
        elif self.least is not None:
            target, is_met = f">= {self.least:g}", value is not None and value >= self.least
        elif self.most is not None:
            target, is_met = f"<= {self.most:g}", value is not None and value <= self.most
        verdict = "" if not target else "?" if value is None else "met" if is_met else "MISSED"
        return [self.title, *map(number, (self.old, self.new, ratio)), target, verdict]


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def tested(statuses: dict[str, int]) -> int:
    return statuses.get("clean", 0) + statuses.get("leaks", 0)


def tested_percent(record: Document) -> float | None:
    """Of all the actions that were found, the skipped ones too."""
    statuses = record["actions"]
    return 100 * tested(statuses) / sum(statuses.values()) if statuses else None


def lines(row: str, records: list[Document]) -> Iterator[Line]:
    def both(
        figure: Callable[[Document], float | None],
        over_runs: Callable[[list[float]], float] = statistics.median,
        name: str = row,
    ) -> tuple[float | None, float | None]:
        """A figure that one run lacks is unknown: the others alone would flatter it."""
        results = []
        for binary in BINARIES:
            values = [figure(r) for r in records if (r["row"], r["binary"]) == (name, binary)]
            known = [value for value in values if value is not None]
            results.append(over_runs(known) if known and known == values else None)
        return results[0], results[1]

    latest = [record for record in records if record["row"] == row][-1]
    expected, seconds = len(latest["expected"]), both(lambda r: r["seconds"])
    yield Line("runs", *both(lambda _: 1, sum))
    yield Line("runs that broke", *both(lambda r: r["exit_status"] not in (0, 1, 3), sum), most=0)
    if expected:
        yield Line("leaks named, fewest", *both(lambda r: len(r["named"]), min), least=expected)
        yield Line("with their line", *both(lambda r: len(r["with_line"]), min), least=expected)
        first = both(lambda r: r["first_leak_seconds"])
        yield Line("first leak, s", *first, least_ratio=TIMES_SOONER.get(row))
    yield Line("other leaks, in all", *both(lambda r: len(r["others"]), sum), most=0)
    if row == "mended":
        yield Line("runs that do not exit 0", *both(lambda r: r["exit_status"] != 0, sum), most=0)
    yield Line("whole hunt, s", *seconds, least_ratio=TIMES_FASTER.get(row))
    yield Line("dumps, most", *both(lambda r: r["dumps"], max), most=MOST_DUMPS.get(row))
    yield Line("actions tested, %", *both(tested_percent, min), least=90)
    if row == "large-heap":
        small = both(lambda r: r["seconds"], name="small-heap")
        old, new = (a / b if a and b else None for a, b in zip(seconds, small))
        yield Line("time / small heap's", old, new, most=3)
        memory = both(lambda r: r["peak_bytes"] / r["dump_bytes"], max)
        yield Line("own memory / a dump", *memory, most=1)


def table(records: list[Document]) -> str:
    rows = [["App", "Figure", "Old", "New", "Old / new", "Target", ""]]
    for row in dict.fromkeys(record["row"] for record in records):
        rows += [[row, *line.cells()] for line in lines(row, records)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows)


def summary(record: Document) -> str:
    """One hunt, with the names that the table only counts."""
    statuses = record["actions"]
    details = {
        "named": record["named"],
        "not named": sorted(set(record["expected"]) - set(record["named"])),
        "without their line": sorted(set(record["named"]) - set(record["with_line"])),
        "other leaks": record["others"],
        "actions": [f"{count} {status}" for status, count in (statuses or {}).items()],
    }
    head = "{row}, {binary}: exit status {exit_status} after {seconds:.0f} s".format(**record)
    if statuses:
        head += f", {tested(statuses)} of {sum(statuses.values())} actions tested"
    listed = [f"  {title}: {', '.join(names)}" for title, names in details.items() if names]
    return "\n".join([head, *listed, f"  see {record['out']}"])
