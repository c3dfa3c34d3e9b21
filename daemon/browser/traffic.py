"""Answering a page's requests while it is in the browser, and judging what went missing."""

from dataclasses import dataclass

from ...refresh.urls.parsing import InvalidUrl, resolve
from ..fetch.records import Cause, Failed, Response
from .inputs import Input, Rendering, is_error, without_cache_busters
from .loader import Loader
from .policy import Wanted, wanted
from .protocol import Answer, Ask

# In bytes of text: more than a notice that something could not be loaded.
_MORE_THAN_A_NOTICE = 400
_MAX_DISTINCT = 1000
# The body is decoded already, and cookies stay in the fetcher's jar.
_WITHHELD = {
    "content-encoding",
    "content-length",
    "transfer-encoding",
    "set-cookie",
    "link",
    "connection",
    "location",
    "refresh",
    "access-control-allow-origin",
}
_BY_RULE = (Cause.OUT_OF_SCOPE, Cause.ROBOTS_DISALLOWED, Cause.ADDRESS_REFUSED)


@dataclass(frozen=True)
class _Loss:
    request: Wanted
    reason: str
    # We chose not to ask, so asking later would not help.
    by_rule: bool
    transient: bool = False

    def __str__(self) -> str:
        # A query may hold a key.
        return f"{_path(self.request)} was not loaded: {self.reason}"


def _path(request: Wanted) -> str:
    return request.url.partition("?")[0]


class Traffic:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._outcomes: dict[tuple[str, bytes | None, str], Response | Failed] = {}
        self._losses: list[_Loss] = []
        self.inputs: list[Input] = []

    def answer(self, ask: Ask) -> Answer:
        try:
            url = resolve(ask.url)
        except InvalidUrl:
            return Answer(ask.id)
        if ask.kind == "stylesheet" and not self._loader.is_own(url):
            return _no_style(ask)
        if (request := wanted(ask, url)) is None:
            if ask.method != "GET" and len(self._losses) < _MAX_DISTINCT:
                reason = f"a {ask.method} that is no JSON query is never sent"
                self._losses.append(_Loss(Wanted(url, ask.kind), reason, by_rule=True))
            return Answer(ask.id)
        key = (without_cache_busters(url), request.body, str(sorted(request.headers.items())))
        if news := key not in self._outcomes:
            if len(self._outcomes) >= _MAX_DISTINCT:
                return Answer(ask.id)
            self._outcomes[key] = self._load(request)
        outcome = self._outcomes[key]
        if ask.kind == "stylesheet" and (isinstance(outcome, Failed) or outcome.status != 200):
            return _no_style(ask)
        if isinstance(outcome, Failed):
            # Not news: a page that asks without end has to settle once it has had its share.
            return Answer(ask.id)
        headers = {name: value for name, value in outcome.headers if name not in _WITHHELD}
        return Answer(ask.id, outcome.status, headers, outcome.body, news)

    def note(self) -> str:
        """The likeliest reason why the page stayed empty."""
        losses = sorted(self._losses, key=lambda loss: not self._loader.is_own(loss.request.url))
        return f"in the browser, {losses[0]}" if losses else "in the browser it gained no text"

    def spoiled(self, size: int, gain: int, previous: Rendering | None) -> Failed | None:
        """Why a snapshot with so much text may show an error where the page's content belongs."""
        before = previous.inputs if previous else ()
        had = {_path(each.request) for each in before if each.digest is not None}
        lacked = {_path(each.request) for each in before} - had
        has_data = any(each.request.is_data and each.digest is not None for each in self.inputs)
        for loss in self._losses:
            request, path = loss.request, _path(loss.request)
            # Another host's script is as likely to count visitors as to bring text.
            vital = request.is_data or self._loader.is_own(request.url)
            if previous is None:
                blamed = request.is_data and not has_data if loss.by_rule else vital
                spoils = blamed and gain < _MORE_THAN_A_NOTICE // (4 if loss.by_rule else 1)
            elif path in lacked:
                spoils = False
            elif vital and (path in had or not loss.by_rule):
                spoils = path in had or size < previous.text_size
            else:
                spoils = size < 0.8 * previous.text_size
            if spoils:
                return Failed(f"in the browser, {loss}", Cause.BROWSER, loss.transient)
        return None

    def _load(self, request: Wanted) -> Response | Failed:
        outcome = self._loader.load(request)
        if request.kind == "stylesheet":
            return outcome
        self.inputs.append(Input.of(request, outcome))
        if isinstance(outcome, Failed):
            by_rule = outcome.cause in _BY_RULE
            self._losses.append(_Loss(request, outcome.reason, by_rule, outcome.transient))
        elif is_error(outcome) or (outcome.status >= 400 and not request.is_data):
            transient = outcome.status >= 500 or outcome.status in (408, 429)
            self._losses.append(_Loss(request, f"HTTP {outcome.status}", False, transient))
        return outcome


def _no_style(ask: Ask) -> Answer:
    """An empty one. Styles bring no text, but some apps stop when one fails."""
    return Answer(ask.id, 200, {"content-type": "text/css"})
