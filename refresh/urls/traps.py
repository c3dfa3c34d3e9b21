"""What a URL alone says about whether it is worth a request."""

from collections import Counter

# An Arabic letter takes six characters once escaped, so a headline as a slug can pass 1,000.
MAX_URL_LENGTH = 4096
MAX_SEGMENTS = 24
MAX_PARAMETERS = 32
MAX_REPEATS = 3

_EXTENSIONS = {
    "an image": "avif bmp eps gif heic ico jfif jpeg jpg png psd svg svgz tif tiff webp",
    "audio": "aac amr flac m3u m4a mid mp3 oga ogg opus ra ram wav wma",
    "a video": "3gp avi flv m3u8 m4v mkv mov mp4 mpeg mpg ogv rm rmvb swf webm wmv",
    "a document": "bok chm djvu doc epub mobi odp ods odt pps ppsx ppt pptx rtf xls",
    "an archive": "7z bz2 iso rar tar tgz xz zip zst",
    "a program": "apk bin deb dll dmg exe ipa jar msi rpm wasm",
    "a script, style or font": "css eot js mjs otf ttf woff woff2",
}
_FILE_KINDS = {name: kind for kind, names in _EXTENSIONS.items() for name in names.split()}
_READ_DOCUMENTS = frozenset(["pdf", "docx", "xlsx", "xlsm", "csv", "tsv"])


def is_document_url(url: str) -> bool:
    """Whether the URL's name promises a document that can be read."""
    return _file_name(url)[1] in _READ_DOCUMENTS


def refusal(url: str) -> str | None:
    """Why a resolved URL should not be requested, if the URL alone rules it out."""
    if len(url) > MAX_URL_LENGTH:
        return f"the URL is longer than {MAX_URL_LENGTH} characters"
    address, _, query = url.partition("?")
    segments = [segment for segment in address.split("/")[3:] if segment]
    if len(segments) > MAX_SEGMENTS:
        return f"the path is more than {MAX_SEGMENTS} folders deep"
    if _repeats(segments):
        return "the path repeats itself"
    if query.count("&") >= MAX_PARAMETERS:
        return f"the query has more than {MAX_PARAMETERS} parameters"
    if _repeats([parameter for parameter in query.split("&") if parameter]):
        return "the query repeats itself"
    name, extension = _file_name(url)
    kind = _FILE_KINDS.get(extension)
    if extension == "gz" and name.endswith(".tar"):
        kind = "an archive"
    if kind:
        return f"not a page but {kind} (.{extension})"
    return None


def _file_name(url: str) -> tuple[str, str]:
    """The name and extension that end the path. Both are empty if it lacks either."""
    folder, _, last = url.partition("?")[0].rpartition("/")
    if "." not in last or folder.count("/") < 2:
        return "", ""
    name, _, extension = last.partition(";")[0].lower().rpartition(".")
    return (name, extension) if name else ("", "")


def _repeats(parts: list[str]) -> bool:
    """Whether a part comes back as it does where a relative link lengthens its own page's URL."""
    if len(parts) - len(set(parts)) < MAX_REPEATS - 1:
        return False
    # Numbers repeat by chance, as in /2011/11/11/11, so they get more room.
    return any(
        count >= (2 * MAX_REPEATS if part.isdigit() else MAX_REPEATS + (len(part) < 3))
        for part, count in Counter(parts).items()
    )
