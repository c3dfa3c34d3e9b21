"""`refreshd backup`: copy a live store."""

from pathlib import Path

import click

from ..invocation import Invocation, common_options


@click.command("backup")
@click.argument("destination", metavar="DEST", type=click.Path(path_type=Path))
@click.option(
    "--new-id", is_flag=True, help="Make a second store, to use beside this one, as for a shard."
)
@common_options
def command(invocation: Invocation, destination: Path, new_id: bool) -> None:
    """Copy the store, as it is at one moment, to the new folder DEST.

    The daemon can go on running. DEST is a store in its own right: use it with --store DEST.
    """
    from ...store.content import cursors
    from ...store.crawl.pages import count_copies
    from ...store.database import reading
    from ...store.maintenance import damage
    from ...store.maintenance.backup import back_up
    from ..terminal import counted, say, say_json, warn

    back_up(invocation.settings.store, destination, new_id)
    with reading(destination) as db:
        pages, cursor = count_copies(db), cursors.latest(db)
        damaged = list(dict.fromkeys(each.url for each in damage.find(db)))
    for url in damaged:
        warn(f"{url} is damaged, and was copied as it is; run `refreshd check --repair`")
    if invocation.json:
        say_json({"store": str(destination), "pages": pages, "cursor": cursor, "damaged": damaged})
    else:
        say(f"copied {counted(pages, 'page')}, up to cursor {cursor}, to {destination}")
