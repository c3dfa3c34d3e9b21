"""The `refreshd` entry point. A command's module is imported only when it is called."""

import importlib
import io
import os
import sys

import click

from ...mpi.launch import launched, meet_ranks, release_ranks, serve_rank
from ..errors import RefreshdError, UsageError
from ..worker import ENTRY
from .invocation import Invocation, common_options
from .terminal import warn

COMMANDS = {
    "run": "Discover pages and keep them fresh until stopped (the default).",
    "crawl": "Fetch what is not stored yet, and exit.",
    "recrawl": "Revisit pages now, and exit.",
    "add": "Add seeds.",
    "remove": "Stop tracking a page or a site.",
    "pause": "Hold a host.",
    "resume": "Let a held host go on.",
    "accept": "Take a site's new state as true, after it was held back.",
    "status": "Totals, budget, freshness and health.",
    "pages": "List known URLs, with the reason for each failed or skipped one.",
    "show": "One page: its record, visits, curve and next visit.",
    "diff": "What changed between two versions of a page.",
    "changes": "The change feed, as JSON Lines.",
    "search": "Search the copy.",
    "export": "Write the copy as JSON Lines, CSV, Parquet or WARC.",
    "sync": "Keep pages and chunks in step in PostgreSQL or OpenSearch.",
    "watch": "List the watches, or send one a test message.",
    "report": "What was published, edited and deleted, as HTML or CSV.",
    "serve": "Serve the dashboard and API without crawling.",
    "open": "A link that signs in to the dashboard.",
    "inspect": "What the crawler would make of a saved page.",
    "compare": "Whether two saved pages count as a change.",
    "simulate": "Replay a change trace through the scheduler.",
    "reindex": "Rebuild text and sketches from stored bodies.",
    "check": "Verify the settings and the store.",
    "backup": "Copy the store, also while it is in use.",
    "demo": "Watch the daemon learn a living site on this machine.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f".commands.{cmd_name}", __package__).command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in COMMANDS or args[0].startswith("-") or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        raise UsageError(_no_such_command(args[0]))

    def invoke(self, ctx: click.Context) -> object:
        try:
            status = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would flush again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        return status

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


def _no_such_command(typed: str) -> str:
    from difflib import get_close_matches

    if "." in typed or "://" in typed:
        # Not quoted, since a URL may hold a password.
        return "a command must come first, as in `refreshd crawl URL` or `refreshd add URL`"
    close = get_close_matches(typed.lower(), COMMANDS, n=1)
    hint = f"did you mean {close[0]}?" if close else "`refreshd --help` lists them"
    return f"there is no command {typed!r}; {hint}"


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="refreshd", prog_name="refreshd")
@common_options
def refreshd(_: Invocation) -> None:
    """Keep a local copy of Arabic websites fresh on a fetch budget."""
    context = click.get_current_context()
    if context.invoked_subcommand is None:
        from .commands.run import command

        context.invoke(command)


def main() -> None:
    # The arrays are tiny, and OpenBLAS's other threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Some cron wrappers close these.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    launch = launched()
    if launch and launch.rank > 0:
        from importlib.metadata import version

        sys.exit(serve_rank(ENTRY, version("refreshd")))
    status = 1
    try:
        if launch:
            _meet_ranks()
        status = _run()
    except RefreshdError as error:
        warn(str(error))
    except KeyboardInterrupt:
        status = 130
    finally:
        release_ranks(status)
    sys.exit(status)


def _meet_ranks() -> None:
    from ...mpi.farm import FarmError

    try:
        meet_ranks()
    except FarmError as error:
        raise RefreshdError(str(error)) from error


def _run() -> int:
    try:
        status = refreshd(prog_name="refreshd", standalone_mode=False)
    except click.ClickException as error:
        warn(error.format_message())
        return error.exit_code
    except RefreshdError as error:
        warn(str(error))
        return error.exit_status
    except (click.Abort, KeyboardInterrupt):
        return 130
    return status or 0
