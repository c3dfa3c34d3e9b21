"""Requests to OpenSearch, whose errors are one line."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import opensearchpy
from opensearchpy import OpenSearch

from ...config.targets import TargetUrl
from ..sync.target import ANSWER_TIMEOUT, CONNECT_TIMEOUT, TargetError

_BULK_BYTES = 5_000_000
RETRY_WAITS = (0.0, 0.2, 0.5, 1.0, 2.0, 4.0)
# Someone else wrote the document just then; the queue is full; a shard is not there for now.
_PASSING = (409, 429, 500, 502, 503, 504)


class Refusal(TargetError):
    def __init__(self, status: int, error: Any) -> None:
        super().__init__(f"it answered {status} {_explained(error)}".strip())
        self.status = status


class NotOpenSearch(TargetError):
    def __init__(self) -> None:
        super().__init__("what answers there is not OpenSearch")


class Update(msgspec.Struct, frozen=True):
    index: str
    id: str
    fields: Any  # a record; the document's other fields are kept
    create: bool


class Outcome(NamedTuple):
    update: Update
    written: bool
    refusal: str | None = None  # the fault is in this document, so the others can go on


class Client:
    def __init__(self, url: TargetUrl) -> None:
        try:
            self._client = OpenSearch(
                f"{url.scheme.removeprefix('opensearch+')}://{url.hosts}",
                http_auth=(url.user, url.password) if url.user else None,
                ca_certs=url.options.get("ca_file"),
                max_retries=0,
            )
        except (opensearchpy.ImproperlyConfigured, ValueError) as error:
            raise TargetError(str(error)) from None

    def ask(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        """Raises TargetError, which is a Refusal if it answered."""
        timeout = CONNECT_TIMEOUT if method == "GET" else ANSWER_TIMEOUT
        if body is not None and not isinstance(body, bytes):
            body = msgspec.json.encode(body)
        try:
            answer = self._client.transport.perform_request(
                method, path, params={**params, "request_timeout": timeout}, body=body
            )
        except opensearchpy.ConnectionTimeout:
            raise TargetError(f"no answer within {timeout} s") from None
        except opensearchpy.SSLError as error:
            raise TargetError(f"TLS failed: {error.error}; ?ca_file=FILE names a CA") from None
        except opensearchpy.ConnectionError as error:
            cause = getattr(error.info, "__cause__", None) or error.error
            raise TargetError(f"cannot be reached: {cause}") from None
        except opensearchpy.TransportError as error:
            said = error.info.get("error") if isinstance(error.info, dict) else None
            raise Refusal(int(error.status_code), said) from None
        except opensearchpy.SerializationError:
            answer = None
        if not isinstance(answer, dict):
            raise NotOpenSearch
        return answer

    def update(self, updates: Sequence[Update]) -> Iterator[Outcome]:
        """In bulk. A bulk request succeeds even where some of its items fail."""
        trouble = None
        for wait in RETRY_WAITS:
            time.sleep(wait)
            again = []
            for update, item in self._bulk(updates):
                status, error = item["status"], item.get("error", {})
                if status < 300:
                    yield Outcome(update, item.get("result") != "noop")
                elif status in (400, 413) and error.get("type") != "index_closed_exception":
                    yield Outcome(update, False, _explained(error) or f"status {status}")
                elif status in _PASSING:
                    again.append(update)
                    trouble = Refusal(status, error)
                elif update.create or error.get("type") != "document_missing_exception":
                    raise Refusal(status, error)
            if not (updates := again):
                return
        assert trouble
        raise trouble

    def close(self) -> None:
        self._client.close()

    def _bulk(self, updates: Sequence[Update]) -> Iterator[tuple[Update, dict[str, Any]]]:
        for part, body in _bodies(updates):
            try:
                items = [item["update"] for item in self.ask("POST", "/_bulk", body)["items"]]
            except Refusal as refusal:
                if refusal.status == 413 and len(part) > 1:  # as from a proxy with a low limit
                    yield from self._bulk(part[: len(part) // 2])
                    yield from self._bulk(part[len(part) // 2 :])
                    continue
                if refusal.status not in (413, 429):
                    raise
                items = [{"status": refusal.status}] * len(part)
            yield from zip(part, items, strict=True)


def _bodies(updates: Sequence[Update]) -> Iterator[tuple[list[Update], bytes]]:
    part, body = [], bytearray()
    for update in updates:
        action = {"update": {"_index": update.index, "_id": update.id}}
        source = {"doc": update.fields, "doc_as_upsert": update.create}
        lines = b"%s\n%s\n" % (msgspec.json.encode(action), msgspec.json.encode(source))
        if part and len(body) + len(lines) > _BULK_BYTES:
            yield part, bytes(body)
            part, body = [], bytearray()
        part.append(update)
        body += lines
    if part:
        yield part, bytes(body)


def _explained(error: Any) -> str:
    if not isinstance(error, dict):
        return ""
    # A preview of the value would put crawled text in the log.
    reason = str(error.get("reason") or "").partition("Preview of")[0]
    return " ".join(": ".join(filter(None, (error.get("type"), reason))).split())[:300]
