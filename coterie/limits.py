"""Sizes past which input is refused. Each is far above real use; docs/formats.md lists them."""

ID_BYTES = 256
DEVICES_IN_A_SCAN = 2_000
STRANGERS_IN_A_SCAN = 64
ASSOCIATION_SECONDS = 31 * 86_400
CLOCK_SKEW_SECONDS = 600
LINE_BYTES = 1 << 20
REQUEST_BYTES = 16 << 20
BATCH_BYTES = 16 << 20
POSTS_AT_ONCE = 32
STUDIES = 200
