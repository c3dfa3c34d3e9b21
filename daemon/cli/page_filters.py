"""The options by which `search`, `export` and `sync` choose pages."""

import click

from .invocation import Decorated

host_option = click.option(
    "--host",
    "--site",
    "host",
    metavar="HOST",
    multiple=True,
    help="Only this host; *.HOST takes in its subdomains. Repeatable.",
)


def page_filters(function: Decorated) -> Decorated:
    """Passes `host`, `language`, `since`, `until`, `changed_since`, `kind`, `author`, `section`."""
    options = [
        host_option,
        click.option(
            "--language", "--lang", metavar="CODE", multiple=True, help="Such as ar. Repeatable."
        ),
        click.option(
            "--since",
            metavar="DATE",
            help="Published on or after this day. A page with no date goes by its last change.",
        ),
        click.option("--until", metavar="DATE", help="Published on or before this day."),
        click.option(
            "--changed-since", metavar="TIME", help="With a new version since this time, in UTC."
        ),
        click.option(
            "--kind",
            metavar="KIND",
            multiple=True,
            help="article, hub, text or document. Repeatable.",
        ),
        click.option(
            "--author", metavar="NAME", multiple=True, help="In any spelling. Repeatable."
        ),
        click.option("--section", metavar="NAME", multiple=True, help="Likewise. Repeatable."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def export_filters(function: Decorated) -> Decorated:
    """Passes the arguments of `export_filter`."""
    options = [
        page_filters,
        click.option("--min-words", type=int, default=0, metavar="N", help="No shorter pages."),
        click.option(
            "--duplicates/--no-duplicates",
            default=None,
            help="Near-duplicates of other pages. By default they are kept, but get no chunks.",
        ),
        click.option(
            "--opted-out/--no-opted-out",
            default=True,
            help="Pages that opt out of text mining or AI training. By default they are kept.",
        ),
        click.option(
            "--chunk-chars",
            type=int,
            default=1000,
            show_default=True,
            metavar="N",
            help="About how long a chunk is.",
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function
