"""The processor time and the peak memory of a command, with all that it starts."""

import subprocess
import sys
from dataclasses import dataclass

# A process starts with the peak of its parent, so a small one goes between.
_BETWEEN = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Spent:
    status: int
    errors: str
    seconds: float
    mebibytes: int  # of its largest process


def measure(command, folder):
    finished = subprocess.run([sys.executable, "-c", _BETWEEN, *command], cwd=folder, capture_output=True, text=True)
    status, seconds, kibibytes = finished.stdout.split()
    return Spent(int(status), finished.stderr, float(seconds), int(kibibytes) >> 10)
