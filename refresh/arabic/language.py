"""A text's language, from the text."""

import re


def detect_language(text: str, declared: str | None = None) -> str | None:
    sample = text[:4000]
    arabic, latin = (len(re.findall(letters, sample)) for letters in ("[ء-ي]", "[a-z]"))
    if not arabic and not latin:
        return None
    if latin > 2 * arabic:
        return "en"
    if sample.count("ے") * 100 > arabic:
        return "ur"
    return "fa" if len(re.findall("[پچژگ]", sample)) * 100 > arabic else "ar"
