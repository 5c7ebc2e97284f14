import os
from pathlib import Path

from coterie.ids import Secret


def deployment_secret(secret_file: Path | None) -> Secret:
    """The secret has no flag of its own, because anyone on the machine can read flags."""
    return Secret(os.environ.get("COTERIE_SECRET"), secret_file)
