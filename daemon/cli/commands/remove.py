"""`refreshd remove`: stop tracking pages or sites."""

from urllib.parse import urlsplit

import click

from ..invocation import Invocation, common_options


@click.command("remove")
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
@click.option("--purge", is_flag=True, help="Erase the stored versions too.")
@click.option("--page", is_flag=True, help="Take a site's root URL for its front page alone.")
@common_options
def command(invocation: Invocation, urls: tuple[str, ...], purge: bool, page: bool) -> None:
    """Stop tracking a page, or a whole site if given its host or root URL.

    Its versions stay in the store unless --purge is given. `refreshd add` brings it back.
    """
    from ....refresh.urls.parsing import site_of
    from ...control.commands import Remove
    from ..asking import ask, conclude, require_store, urls_of
    from ..terminal import counted

    named = urls_of(urls)
    roots = [url for url in named if not page and urlsplit(url)[2:4] == ("/", "")]
    require_store(invocation)
    request = Remove(tuple(u for u in named if u not in roots), tuple(map(site_of, roots)), purge)
    answer = ask(invocation, request)
    sites = f" of {counted(answer.counts['sites'], 'site')}" if roots else ""
    summary = f"{'purged' if purge else 'removed'} {counted(answer.counts['pages'], 'page')}{sites}"
    conclude(invocation, answer, summary)
