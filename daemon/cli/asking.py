"""What the commands that change the store share: reading their arguments, progress, the result."""

from collections.abc import Iterable

from ...refresh.urls.parsing import InvalidUrl, parse_seed
from ..config.sites import parse_host_pattern
from ..control.commands import CommandReply, Edit, Pause, Request
from ..errors import RefreshdError, UsageError
from ..service import perform
from ..store.database import reading
from .invocation import Invocation
from .progress import progress
from .terminal import counted, say, say_json, warn


def urls_of(typed: Iterable[str], seeds_file: str | None = None) -> tuple[str, ...]:
    """The URLs that were meant. A bad one is named, and is an error only if no good one is left."""
    urls, problems = [], []
    for each in typed:
        try:
            urls.append(parse_seed(each))
        except InvalidUrl as error:
            problems.append(f"{_without_password(each)!r} is not a URL to fetch: {error}")
    if seeds_file:
        from ..config.seeds import read_seeds

        listed = read_seeds(seeds_file)
        urls += listed.seeds
        problems += listed.problems
    for problem in problems if urls else problems[:-1]:
        warn(problem)
    if problems and not urls:
        raise UsageError(problems[-1])
    return tuple(dict.fromkeys(urls))


def host_of(typed: str) -> str:
    try:
        return parse_host_pattern(typed)
    except ValueError as error:
        raise UsageError(f"{_without_password(typed)!r} is not a host: {error}") from None


def require_store(invocation: Invocation) -> None:
    with reading(invocation.settings.store):
        pass


def ask(invocation: Invocation, request: Request) -> CommandReply:
    with progress(bar=not (isinstance(request, Edit) or invocation.verbose)) as show:
        answer = perform(invocation.settings, request, show)
    for note in answer.notes:
        warn(note)
    return answer


def conclude(invocation: Invocation, answer: CommandReply, summary: str | None = None) -> None:
    """Print the result, or fail with its error."""
    counts = answer.counts
    if answer.error is None or (summary is None and any(counts.values())):
        if invocation.json:
            say_json(counts)
        else:
            say(summary or ", ".join(f"{count:,} {name}" for name, count in counts.items()))
    if answer.error:
        raise (UsageError if answer.misuse else RefreshdError)(answer.error)


def set_paused(invocation: Invocation, hosts: Iterable[str], paused: bool) -> None:
    request = Pause(tuple(map(host_of, hosts)), paused)
    require_store(invocation)
    answer = ask(invocation, request)
    verb = "paused" if paused else "resumed"
    conclude(invocation, answer, f"{verb} {counted(answer.counts['sites'], 'site')}")


def _without_password(typed: str) -> str:
    scheme, slashes, rest = typed.rpartition("://")
    return scheme + slashes + rest.rpartition("@")[2][:200]
