"""`refreshd check`: verify the settings and the store."""

from itertools import islice
from pathlib import Path

import click

from ...errors import RefreshdError
from ..invocation import Invocation, common_options

_MOST_SHOWN = 100


@click.command("check")
@click.option("--repair", is_flag=True, help="First rebuild damaged pages, or fetch them again.")
@common_options
def command(invocation: Invocation, repair: bool) -> None:
    """Verify the settings, and every page of the store. Only --repair changes anything.

    Exits with 2 for a wrong setting, and with 1 for a fault in the store.
    """
    from ...config.load import find_settings_file
    from ...sinks.watches.recipients import check_channels
    from ...store.crawl.pages import count_copies
    from ...store.database import DATABASE, reading, require_sqlite
    from ...store.maintenance.check import problems
    from ..terminal import counted, say, say_json

    store, file = invocation.settings.store, find_settings_file(invocation.config)
    check_channels(invocation.settings)
    require_sqlite()
    faults, pages, repaired = [], None, {}
    if Path(store, DATABASE).exists():
        if repair:
            repaired = _repair(invocation)
        with reading(store) as db:
            faults, pages = list(islice(problems(db), _MOST_SHOWN)), count_copies(db)
    if invocation.json:
        report = {"settings_file": file, "store": store, "pages": pages, "problems": faults}
        say_json({"ok": not faults, **report} | ({"repaired": repaired} if repair else {}))
    else:
        say(f"settings: ok ({file or 'no file; defaults and flags'})")
        if repaired:
            say(f"repair: {', '.join(f'{count:,} {name}' for name, count in repaired.items())}")
        for fault in faults:
            say(f"store: {fault}")
        if pages is None:
            say(f"store: none yet at {store}")
        elif not faults:
            say(f"store: ok ({counted(pages, 'page')} in {store})")
    if faults:
        first = "" if repair else "run `refreshd check --repair`, "
        raise RefreshdError(
            f"the store {store} has faults; {first}restore a backup, or export what it has"
        )


def _repair(invocation: Invocation) -> dict[str, int]:
    from ...control.commands import Repair
    from ...store.database import reading
    from ...store.maintenance import damage
    from ..asking import ask

    with reading(invocation.settings.store) as db:
        page_ids = tuple(sorted({each.page_id for each in damage.find(db)}))
    if not page_ids:
        return {}
    # What it could not mend, the check that follows names.
    return {"pages": len(page_ids), **ask(invocation, Repair(page_ids)).counts}
