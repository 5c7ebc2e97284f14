"""A short selection of the faults. `make chaos` has them all."""

from random import Random

import pytest

from chaos.faults import trip
from chaos.replay_run import ReplayRun
from chaos.rigs import Embedded, Single
from chaos.tripwires import ACKNOWLEDGE_FIRST


@pytest.fixture(scope="module")
def cluster_rig(tmp_path_factory):
    with Single(tmp_path_factory.mktemp("chaos")) as rig:
        yield rig


def assert_exact_after(rig, faults, retain, seconds):
    # On a slow machine, one replay may end before it has had them all.
    while faults:
        run = ReplayRun(rig, Random(0), retain, seconds)
        assert list(run.inject(faults))
        run.check()


def test_a_cluster_is_exact_after_faults(cluster_rig):
    faults = ["kill -9 replay", "kill -9 in stream after committing", "Redis is rolled back"]
    assert_exact_after(cluster_rig, faults, retain=True, seconds=30)


def test_the_embedded_service_is_exact_after_faults(tmp_path):
    faults = ["the disk is full", "kill -9 in up before committing", "kill -9 replay"]
    with Embedded(tmp_path) as rig:
        assert_exact_after(rig, faults, retain=False, seconds=12)


def test_the_check_fails_if_the_agent_acknowledges_before_it_writes(cluster_rig):
    run = ReplayRun(cluster_rig, Random(0), retain=False, seconds=6)
    assert trip(ACKNOWLEDGE_FIRST, "exception", run)
    with pytest.raises(AssertionError, match=r"unlike an undisturbed run: .*digest"):
        run.check(seconds=0)
