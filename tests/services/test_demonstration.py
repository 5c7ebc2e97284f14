"""A demo that is started again on its folder."""

from coterie.ingest.sink import StoreSink
from coterie.registry.study import Study
from coterie.state.stored import StoredState
from coterie_cli import demonstration
from samples import facts_of


def test_it_goes_on_from_the_hour_that_it_had_reached(store, monkeypatch):
    monkeypatch.setattr(demonstration, "_HEAD_START_HOURS", 57)
    study = Study("demo")
    first_run = demonstration.parts_to_feed(StoredState.read(store, study))
    fed = [next(first_run) for _ in range(6)]
    for records in fed:
        StoreSink(store).write({study: facts_of(records)})
    second_run = demonstration.parts_to_feed(StoredState.read(store, study))
    again, following = next(second_run), next(first_run)
    assert (next(second_run) if again.equals(fed[-1]) else again).equals(following)
