"""`coterie analyze` on Reality Mining, from the start of the process to its end."""

import json
import os
import sys
from pathlib import Path

from costs import cost_of_command, median, print_row
from measures import ami
from method_rows.repeating import check

_K, _REPEATS = "5", 5


def analyze(data):
    [trace] = data.glob("reality-mining/*.bz2")
    ours = [sys.executable, "-m", "coterie_cli", "analyze", trace, "--json"]
    script = [sys.executable, Path(__file__).parents[1] / "method_peers/pandas_etcs.py", trace, _K]
    commands = ours, [*ours, "--method", "etcs-spectral", "--k", _K], script
    variables = os.environ | {"COTERIE_SECRET": "the secret of the benchmark"}
    runs = [[cost_of_command(own, env=variables) for own in commands] for _ in range(_REPEATS)]
    default, same, theirs = (median([cost for _, cost in own]) for own in zip(*runs, strict=True))
    groups = [group["members"] for group in json.loads(runs[0][1][0])["groups"]]
    agreement = ami(groups, json.loads(runs[0][2][0]))
    check(agreement > 0.9, f"the groups agree with AMI {agreement:.3f}")
    peer = "pandas and scikit-learn, ETCS"
    given = "Reality Mining"
    print_row("`analyze`, ETCS", given, same, f"{peer}, AMI {agreement:.3f} with ours", theirs, 2)
    print_row("`analyze`, `auto`", given, default, peer, theirs, 2)
