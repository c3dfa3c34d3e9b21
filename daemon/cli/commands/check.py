"""`refreshd check`: verify the settings and the store."""

from itertools import islice
from pathlib import Path

import click

from ...errors import RefreshdError
from ..invocation import Invocation, common_options

_MOST_SHOWN = 100


@click.command("check")
@common_options
def command(invocation: Invocation) -> None:
    """Verify the settings, and every page of the store. It changes nothing.

    Exits with 2 for a wrong setting, and with 1 for a fault in the store.
    """
    from ...config.load import find_settings_file
    from ...store.crawl.pages import count_copies
    from ...store.database import DATABASE, reading, require_sqlite
    from ...store.maintenance.check import problems
    from ..terminal import counted, say, say_json

    store, file = invocation.settings.store, find_settings_file(invocation.config)
    require_sqlite()
    faults, pages = [], None
    if Path(store, DATABASE).exists():
        with reading(store) as db:
            faults, pages = list(islice(problems(db), _MOST_SHOWN)), count_copies(db)
    if invocation.json:
        report = {"settings_file": file, "store": store, "pages": pages, "problems": faults}
        say_json({"ok": not faults, **report})
    else:
        say(f"settings: ok ({file or 'no file; defaults and flags'})")
        for fault in faults:
            say(f"store: {fault}")
        if pages is None:
            say(f"store: none yet at {store}")
        elif not faults:
            say(f"store: ok ({counted(pages, 'page')} in {store})")
    if faults:
        raise RefreshdError(
            f"the store {store} has faults; restore a backup, or export what it has"
        )
