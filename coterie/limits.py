"""Sizes past which input is refused. Each is far above real use; docs/formats.md lists them."""

ID_BYTES = 256
DEVICES_IN_A_SCAN = 2_000
ASSOCIATION_SECONDS = 31 * 86_400
CLOCK_SKEW_SECONDS = 600
LINE_BYTES = 1 << 20
"""Of a line in a file, and of one event wherever it comes from."""
REQUEST_BYTES = 16 << 20
REPLAYED_BYTES = 64 << 20
"""Of a post from `replay`, once unpacked."""
BATCH_BYTES = 16 << 20
BACKLOG_BATCHES = 10_000_000
STUDIES = 200

# A body may have one line or item for each shortest event that would fit in it, and this many more.
SHORTEST_EVENT_BYTES, SPARE_PIECES = 40, 1_000

# Posts that one process has in hand: being read, waiting or being stored.
SMALL_POST_BYTES = 16 << 10
HELD_BYTES = 512 << 20
POSTS_AT_ONCE = 1_024
"""For one study, without a device's token."""
DEVICE_POSTS_AT_ONCE = 8
DEVICE_HELD_BYTES = 2 * REQUEST_BYTES

# What one device's token may send at once, and how fast that comes back.
DEVICE_POSTS, DEVICE_POSTS_A_SECOND = 10_000, 10
"""Each SMALL_POST_BYTES of a body, once unzipped, counts as one more post."""
DEVICE_RECORDS, DEVICE_RECORDS_A_DAY = 2_000_000, 250_000
RECORDS_FOR_A_DAY = 100
"""What each day after the first that a post touches counts as."""
DEVICE_PLACES, DEVICE_PLACES_A_DAY = 10_000, 500

# The same for a gateway's token, which posts for a whole study.
GATEWAY_POSTS_AT_ONCE = 64
GATEWAY_POSTS, GATEWAY_POSTS_A_SECOND = 1_000_000, 2_000
GATEWAY_RECORDS, GATEWAY_RECORDS_A_DAY = 200_000_000, 50_000_000
GATEWAY_PLACES, GATEWAY_PLACES_A_DAY = 100_000, 5_000

ENROLLED_AT_ONCE = 1_000
