"""The real daemon, in a process and a temporary store of its own, on the living site."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...mpi.environment import without_launcher
from ..config.load import load_settings
from ..config.settings import Settings
from ..errors import RefreshdError
from ..store.database import writing
from .site import LivingSite

# Fast time: half a second stands in for the usual five minutes.
_SETTINGS = """\
store = "store"
farm.workers = 1
web.listen = "127.0.0.1:0"

[refresh]
fetches_per_day = 518_400  # six a second
min_interval = "500ms"
max_interval = "30s"

# A site that is added in the dashboard keeps the usual delay.
[[sites]]
host = "127.0.0.1"
delay = 0

[[watches]]
name = "Silent edits"
silent = true
"""
_LAUNCH = (
    "from refreshd.mpi.process import die_with_parent; die_with_parent();"
    "from refreshd.daemon.cli.main import main; main()"
)
_STOP_WITHIN = 8


@dataclass(frozen=True)
class Stage:
    site: LivingSite
    settings: Settings
    config: Path
    daemon: subprocess.Popen[bytes]
    log: Path

    def check(self) -> None:
        """Raise if the daemon has ended."""
        if self.daemon.poll() is not None:
            lines = self.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            cause = lines[-1] if lines else f"exit status {self.daemon.returncode}"
            raise RefreshdError(f"the demo's daemon stopped: {cause.removeprefix('refreshd: ')}")

    def stop(self) -> None:
        self.daemon.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.daemon.wait(_STOP_WITHIN)
        if self.daemon.poll() is None:
            os.killpg(self.daemon.pid, signal.SIGKILL)
            self.daemon.wait()


@contextmanager
def staged(site: LivingSite, overrides: Sequence[str] = ()) -> Iterator[Stage]:
    """Run the daemon on `site`. The user's settings file plays no part, and nothing is left."""
    with tempfile.TemporaryDirectory(prefix="refreshd-demo-") as scratch:
        config, log, store = (Path(scratch, name) for name in ("config.toml", "log", "store"))
        config.write_text(_SETTINGS, encoding="utf-8")
        overrides = [*overrides, f"crawl.seeds={site.url}", "crawl.seeds_file="]
        settings = load_settings(str(config), str(store), overrides)
        # So that it can be read at once.
        with writing(store):
            pass
        # The caller serves the dashboard, since only that way does it learn the free port.
        flags = [f"--set={override}" for override in (*overrides, "web.listen=")]
        with log.open("wb") as output:
            daemon = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-c",
                    _LAUNCH,
                    f"--config={config}",
                    f"--store={store}",
                    *flags,
                ],
                env=without_launcher(os.environ) | {"no_proxy": "*", "NO_PROXY": "*"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is for the caller, who then stops it
            )
        stage = Stage(site, settings, config, daemon, log)
        try:
            yield stage
        finally:
            stage.stop()
