"""Prints a command's cost. A child inherits its parent's peak memory, so the parent is small."""

import json
import sys
from dataclasses import astuple
from subprocess import DEVNULL

from costs import cost_of_command

print(json.dumps(astuple(cost_of_command(sys.argv[1:], stderr=DEVNULL)[1])))
