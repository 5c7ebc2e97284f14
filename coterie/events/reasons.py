"""Why a record is refused. The texts hold nothing of the record, which may be an address."""

from coterie import limits

REASONS = {
    "bad_json": "it is not valid JSON",
    "bad_event": "it is not an event: give `type`, `user`, `time`, and `seen` or `place`",
    "bad_upload": "it is not what this app or network sends: a field is missing or of another type",
    "bad_row": "the row does not have the fields that the file's other rows have",
    "bad_time": "the time is not Unix time or a date with a time of day, from 1970 on",
    "future_time": "the time is ahead of the wall clock",
    "too_old": "its day has expired under the study's --retain",
    "bad_user": f"the user is missing, a bare key, or longer than {limits.ID_BYTES} bytes",
    "bad_peer": f"a device's id is empty or longer than {limits.ID_BYTES} bytes",
    "bad_place": f"the place is longer than {limits.ID_BYTES} bytes",
    # No longer given, but stored ledgers and dead letters may have it.
    "bad_rssi": "the RSSI is not a number",
    "bad_end": (
        "the end or the duration cannot be read, or the end is before the start or over "
        f"{limits.ASSOCIATION_SECONDS // 86_400} days after it"
    ),
    "scan_too_large": f"the scan has over {limits.DEVICES_IN_A_SCAN} devices",
    "unknown_study": "there is no such study; make it with `coterie study create`",
    "event_too_large": f"the event has over {limits.LINE_BYTES >> 20} MiB of JSON",
    "too_many_places": "this token has named more new places than its limit",
    "not_own_event": (
        "this device's token may only write its own user's events, and a device's only for the "
        "days that the user had it"
    ),
    "not_on_roster": "a gateway's token may only write for those on the roster, within their days",
    "clock_reset": "the phone's clock had been reset",
    "other_study": "it names another study than the one being read; choose one with --study",
    "bad_batch": "it is not a batch of this release, or it is on the wrong partition",
    "wrong_secret": "it was published with another secret than this deployment's",
}
