"""What docs/service.md tells its reader to type."""

import re

from tests.shared import ROOT

CLONE = "/root/refreshd"


def commands(heading):
    """The shell commands under a heading, to be run in the clone."""
    sections = re.split(r"(?m)^## ", (ROOT / "docs/service.md").read_text())
    [section] = [each for each in sections if each.startswith(f"{heading}\n")]
    blocks = re.findall(r"(?s)```sh\n(.*?)```", section)
    assert blocks
    return "".join([f"cd {CLONE}\n", *blocks])
