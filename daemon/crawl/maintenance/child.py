"""Long work in a process of its own, for which the loop only looks in now and then."""

import os
import subprocess
import sys
from collections.abc import Generator
from typing import IO

from ....mpi.environment import without_launcher


def run_module(
    module: str, *arguments: str, output: IO[bytes], wait: float
) -> Generator[float, None, int]:
    """Yield `wait` until the module's main has ended, and return its exit status."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=output,
        env=without_launcher(os.environ),
        start_new_session=True,
    )
    try:
        while child.poll() is None:
            yield wait
    finally:
        child.kill()
        child.wait()
    return child.returncode
