import signal
import subprocess
import sys

SCRIPT = """
import ctypes
from refreshd.mpi.deadline import killed_after
with killed_after(60, "too soon"):
    pass
with killed_after(0.05, "too late"):
    ctypes.PyDLL(None).sleep(100)
"""


def test_call_that_holds_the_gil_past_its_deadline_is_ended_with_a_message():
    ended = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (-signal.SIGKILL, "too late\n")
