import shutil
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import count, pairwise
from pathlib import Path
from random import Random

import click

from chaos import trace
from chaos.faults import FAULTS
from chaos.replay_run import ReplayRun

_RIGS = {rig.__name__.lower(): rig for rig in FAULTS}


def torment(rig, folder, seed, injections):
    """Every kind of fault comes once before any comes again."""
    random, kinds, done = Random(f"{seed}/{rig.__name__}"), list(FAULTS[rig]), Counter()
    names = [name for _ in range(injections) for name in random.sample(kinds, len(kinds))]
    del names[injections:]
    with rig(folder / rig.__name__.lower()) as running:
        for number in count(1):
            retain, hit = number % 3 == 0, []
            if retain:
                # It needs a whole replay of this kind.
                names.sort(key=lambda name: "behind" not in name)
            run = ReplayRun(running, random, retain, seconds=90)
            for name in run.inject(names):
                hit.append(name)
                click.echo(f"{time.strftime('%T')} {rig.__name__}: {name}", err=True)
            run.check()
            done.update(hit)
            click.echo(f"{rig.__name__}, replay {number}: exact after {len(hit)} faults.")
            if not names:
                break
    return done


@click.command()
@click.option("--injections", default=200)
@click.option("--seed", default=0)
@click.option("--rig", "rigs", type=click.Choice(_RIGS), multiple=True, default=list(_RIGS))
def main(injections, seed, rigs):
    """Inject faults into replays on each kind of deployment, and compare with undisturbed runs."""
    folder, kinds = Path(tempfile.mkdtemp(prefix="coterie-chaos-")), [_RIGS[name] for name in rigs]
    click.echo(f"The logs are in {folder}, and stay there if this fails.")
    for retain in (False, True):
        trace.undisturbed(retain)
    weights = [len(FAULTS[rig]) for rig in kinds]
    edges = [injections * sum(weights[:at]) // sum(weights) for at in range(len(kinds) + 1)]
    with ThreadPoolExecutor() as pool:
        lanes = [
            pool.submit(torment, rig, folder, seed, high - low)
            for rig, (low, high) in zip(kinds, pairwise(edges), strict=True)
        ]
        for lane in as_completed(lanes):
            if lane.exception():
                traceback.print_exception(lane.exception())
    if any(lane.exception() for lane in lanes):
        raise SystemExit(1)
    done = sum((lane.result() for lane in lanes), Counter())
    click.echo(f"{done.total()} faults of {len(done)} kinds: no event lost, none counted twice.")
    shutil.rmtree(folder)


main()
