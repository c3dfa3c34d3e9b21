"""The zip file that DOCX and XLSX are, checked before a library unpacks it."""

import zipfile
from datetime import datetime
from io import BytesIO

from ..findings import Verdict
from .file_text import Unreadable

MAX_XML_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 600_000_000

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def checked(body: bytes) -> BytesIO:
    if body.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in body:
            raise Unreadable(Verdict.ENCRYPTED, "the file needs a password")
        raise Unreadable(Verdict.UNSUPPORTED, "the file is in the old .doc or .xls format")
    try:
        with zipfile.ZipFile(BytesIO(body)) as package:
            members = package.infolist()
    except zipfile.BadZipFile:
        raise Unreadable(Verdict.BROKEN, "the file is cut off, or is no office file") from None
    # zipfile never gives more of a member than its stated size.
    xml = sum(member.file_size for member in members if member.filename.endswith(".xml"))
    if xml > MAX_XML_BYTES or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        limits = f"{MAX_XML_BYTES // 10**6} MB of XML, or {MAX_UNPACKED_BYTES // 10**6} MB in all"
        raise Unreadable(Verdict.TOO_COMPLEX, f"the file unpacks to over the limit of {limits}")
    return BytesIO(body)


def day(moment: datetime | None) -> str | None:
    return moment.date().isoformat() if moment else None
