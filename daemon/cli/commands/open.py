"""`refreshd open`: a link that signs in to the dashboard."""

import click

from ...errors import RefreshdError
from ..invocation import Invocation, common_options
from ..terminal import say, say_json


@click.command("open")
@common_options
def command(invocation: Invocation) -> None:
    """Print a link that signs a browser in to the dashboard. It works once, within ten minutes."""
    from ...web.tokens import sign_in_link
    from ...web.whereabouts import served_at

    store = invocation.settings.store
    try:
        url = served_at(store)
    except PermissionError:
        raise RefreshdError(f"only the user that {store} belongs to may sign in") from None
    if url is None:
        raise RefreshdError(
            f"no dashboard is being served for {store}; start `refreshd serve`, "
            "or `refreshd run` with web.listen set"
        )
    link = sign_in_link(invocation.settings, url)
    if invocation.json:
        say_json({"url": link})
    else:
        say(link)
