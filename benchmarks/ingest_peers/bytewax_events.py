"""Bytewax: JSON events to counts in Redis."""

import msgspec
from bytewax_flow import run
from counting import count
from settings import PREFIX

decode = msgspec.json.Decoder().decode
run(f"{PREFIX}.events", 5000, lambda messages: count([decode(one.value) for one in messages]))
