"""Bytewax: Coterie's batches through Coterie's fold."""

from borrowed_fold import BATCHES_AT_ONCE, fold
from bytewax_flow import run
from settings import PREFIX

run(
    f"{PREFIX}.batches",
    BATCHES_AT_ONCE,
    lambda messages: fold((one.partition, one.offset, one.value) for one in messages),
)
