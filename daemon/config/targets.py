"""The address of a database to keep in step. No message here repeats any part of one."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

_FORMS = "postgresql://USER:PASSWORD@HOST/DATABASE or opensearch+https://HOST:PORT/INDEX"
_ESCAPE = "in a password, write @ as %40, / as %2F, % as %25 and a space as %20"
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{1,5})?"
# As libpq cuts it, except that what may be the rest of a password matches nothing.
_PARTS = re.compile(
    r"(?:(?P<user>[^:@/]*)(?::(?P<password>[^@/]*))?@)?"
    rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/(?P<name>[^@?]*))?"
    r"(?:\?(?P<query>\w+=[^&]*(?:&\w+=[^&]*)*))?"
)
_INDEX = re.compile(r'(?![-_+.])[^A-Z\\/*?"<>|,#:\s]{1,100}')


@dataclass(frozen=True)
class TargetUrl:
    scheme: str
    hosts: str
    name: str  # of the database or index
    user: str
    password: str = field(repr=False)
    options: dict[str, str] = field(repr=False)
    whole: str = field(repr=False)

    def __str__(self) -> str:
        """As much as is safe to show."""
        return f"{self.scheme}://{self.hosts}/{self.name}"

    @property
    def is_postgres(self) -> bool:
        return self.scheme == "postgresql"

    @property
    def identity(self) -> tuple[str, ...]:
        """What stays the same under a new password."""
        options = (f"{k}={v}" for k, v in sorted(self.options.items()) if "password" not in k)
        return str(self), self.user, *options

    def without_secrets(self, message: str) -> str:
        secrets = (value for name, value in self.options.items() if "password" in name)
        for secret in filter(None, (self.password, *secrets)):
            message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
        return message


def parse_target(text: str) -> TargetUrl:
    """Raises ValueError."""
    scheme, _, rest = text.strip().partition("://")
    scheme = scheme.lower()
    if re.fullmatch(r"postgres(ql)?(\+\w+)?", scheme):  # SQLAlchemy names its driver there
        scheme = "postgresql"
    if scheme not in ("postgresql", "opensearch+http", "opensearch+https"):
        raise ValueError(f"must be a URL such as {_FORMS}")
    found = _PARTS.fullmatch(rest)
    if not found or re.search(r"\s|%(?![0-9a-fA-F]{2})|%00", rest):
        raise ValueError(f"is not a well-formed URL; {_ESCAPE}")
    parts = found.groupdict("")
    pairs = (pair.partition("=") for pair in parts["query"].split("&") if pair)
    url = TargetUrl(
        *(scheme, parts["hosts"], unquote(parts["name"]).removesuffix("/")),
        *(unquote(parts["user"]), unquote(parts["password"])),
        {name: unquote(value) for name, _, value in pairs},
        f"{scheme}://{rest}",
    )
    if not url.is_postgres:
        _check_opensearch(url)
    return url


def _check_opensearch(url: TargetUrl) -> None:
    if not re.fullmatch(r"[^:,][^,]*", url.hosts) or not url.name:
        raise ValueError(f"needs one host and an index, as in {url.scheme}://HOST:9200/INDEX")
    if not _INDEX.fullmatch(url.name):
        raise ValueError("an index's name has small letters, digits, - and _, as in news-ar")
    if set(url.options) - {"ca_file"}:
        raise ValueError("takes only ca_file=FILE after the ?")
