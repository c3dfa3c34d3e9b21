"""Public test material, which is kept beside the checkout and never in it."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the public corpus and traces (../shared) are absent"
)
