"""Reports as labelled lines."""

from collections.abc import Iterable, Mapping

from .terminal import say


def say_sections(sections: Mapping[str, Iterable[str]]) -> None:
    """Write each label before the first of its lines. A section without lines is left out."""
    width = max(map(len, sections)) + 2
    for label, lines in sections.items():
        for index, line in enumerate(lines):
            # Crawled text must not be able to start a line that looks like ours.
            say(f"{'' if index else label:<{width}}{' '.join(line.splitlines())}")
