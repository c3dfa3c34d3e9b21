"""`refreshd inspect`: what the crawler would make of a saved page."""

from typing import TYPE_CHECKING, Any

import click

from ..invocation import Invocation, common_options
from ..terminal import say, say_json, warn

if TYPE_CHECKING:
    from ....refresh.page.comparison import Inspection

_FIELDS = ("kind", "encoding", "language", "title", "published", "canonical")
_SHOWN_DETAILS = ("media_type", "author", "modified", "section", "image", "licence")


@click.command("inspect")
@click.argument("file")
@click.option("--url", help="Where it came from: the base of its links; selects [[sites]] rules.")
@click.option("--content-type", metavar="TYPE", help="The Content-Type header that it came with.")
@click.option("--markdown", is_flag=True, help="Print only the page, as Markdown.")
@common_options
def command(
    invocation: Invocation, file: str, url: str | None, content_type: str | None, markdown: bool
) -> None:
    """Show what the crawler would make of a saved page. A FILE of - is standard input."""
    from ....refresh.page.comparison import inspect
    from ..saved_page import address_of, read_capture, rules_for

    settings, address = invocation.settings, address_of(url)
    capture = read_capture(file, address, content_type, settings)
    found = inspect(capture, rules_for(settings, address))
    report = _report(found, len(capture.body))
    if invocation.json:
        say_json({**report, "markdown": _markdown(found)} if markdown else report)
    elif markdown:
        say(_markdown(found).rstrip("\n"))
        if report["reason"]:
            warn(f"{file} would not be kept: {report['reason']}")
    else:
        _describe(report)
    for problem in found.problems:
        warn(f"{file}: {problem}")


def _markdown(found: "Inspection") -> str:
    from ....refresh.page.markdown import to_markdown

    page = found.document
    return to_markdown(page.title, page.passages, page.details.blocks) if page else ""


def _report(found: "Inspection", html_bytes: int) -> dict[str, Any]:
    from msgspec import structs, to_builtins

    from ....refresh.arabic.reduction import reduce
    from ....refresh.page.findings import Details, Forwarded, LinkKind
    from ....refresh.schedule.scheduler import STATE_BYTES

    document, rejection = found.document, found.rejection
    verdict = reason = None
    if isinstance(rejection, Forwarded):
        verdict, reason = "forwarded", f"the page forwards to {rejection.url}"
    elif rejection:
        verdict, reason = rejection.verdict, rejection.reason
    text = "\n".join(document.passages) if document else ""
    compared = list(filter(None, document.compared)) if document else []
    forms = {"visible": found.visible, "text": text}
    for step in ("a", "as", "asr"):
        forms[step] = "\n".join(reduce(compared, step, document.language if document else None))
    sizes = {name: len(form.encode(errors="replace")) for name, form in forms.items()}
    return {
        **{name: getattr(document, name) if document else None for name in _FIELDS},
        **to_builtins(structs.asdict(document.details if document else Details())),
        "verdict": verdict,
        "reason": reason,
        "text": text,
        "links": [link.url for link in found.links],
        "feeds": [link.url for link in found.links if link.kind is LinkKind.FEED],
        "sizes": {"html": html_bytes, **sizes, "state": STATE_BYTES},
    }


def _describe(report: dict[str, Any]) -> None:
    rows = {name: report[name] or "-" for name in _FIELDS}
    rows |= {name: report[name] for name in _SHOWN_DETAILS if report[name]}
    rows |= {name: ", ".join(report[name]) for name in ("tags", "opt_outs") if report[name]}
    rows |= {name: len(report[name]) for name in ("attachments", "comments") if report[name]}
    if report["reason"]:
        rows = {"not kept": report["reason"], **rows}
    rows["links"] = len(report["links"])
    rows["bytes"] = ", ".join(f"{name} {size:,}" for name, size in report["sizes"].items())
    for name, value in rows.items():
        say(f"{name:<11} {value}")
    if report["text"]:
        say(f"\n{report['text']}")
