"""What a piece of work costs, and the rows in which benchmarks print it. Linux only."""

import os
import re
import statistics
import subprocess
import sys
import time
from dataclasses import astuple, dataclass
from pathlib import Path

HEADING = (
    "| Path | Input | Coterie | Beside | Theirs | Ratio | Target |\n|---|---|---|---|---|---|---|"
)


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float

    def __str__(self):
        return f"{self.wall:.3g} s, {self.cpu:.3g} s CPU, {self.peak_mb:,.0f} MB"


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, field="VmRSS"):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def cost_of(action, pid="self"):
    """The action's result, and what it cost the process that does the work."""
    # Resets the process's peak memory.
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    cpu, start = cpu_seconds(pid), time.perf_counter()
    result = action()
    wall = time.perf_counter() - start
    return result, Cost(wall, cpu_seconds(pid) - cpu, megabytes(pid, "VmHWM"))


def cost_of_command(command, **options):
    """A whole process's output and cost."""
    # A child inherits its parent's peak memory, so a small process starts it.
    output = subprocess.check_output([sys.executable, __file__, *command], **options)
    output, _, figures = output.rpartition(b"\n")
    return output, Cost(*map(float, figures.split()))


def _launch(command):
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    wall = time.perf_counter() - start
    print(f"\n{wall} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}", end="")
    return os.waitstatus_to_exitcode(status)


def median(costs):
    return Cost(*map(statistics.median, zip(*map(astuple, costs), strict=True)))


def print_row(path, given, ours, peer, theirs, target):
    """Both costs are for the same input. The ratio is of wall time, theirs over ours."""
    ratio = theirs.wall / ours.wall
    verdict = f"{target:g}x" + ", **short**" * (ratio < target)
    print(
        f"| {path} | {given} | {ours} | {peer} | {theirs} | {ratio:.2f}x | {verdict} |", flush=True
    )


if __name__ == "__main__":
    sys.exit(_launch(sys.argv[1:]))
