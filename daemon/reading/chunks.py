"""A page's chunks, as an export and a sink give them."""

from ...refresh.page.text.chunks import split_page
from .export_filter import ExportFilter
from .records import Chunk, ExportedPage

_OF_THE_PAGE = tuple(
    name
    for name in Chunk.__struct_fields__
    if name in ExportedPage.__struct_fields__ and name not in ("id", "text", "passage_ids")
)


def page_chunks(page: ExportedPage, wanted: ExportFilter) -> list[Chunk]:
    """In the order of the text. None for a page that the filter gives no chunks."""
    if not page.text or not wanted.gets_chunks(page):
        return []
    shared = {name: getattr(page, name) for name in _OF_THE_PAGE}
    return [
        Chunk(
            id=chunk.id,
            page_id=page.id,
            headings=chunk.headings,
            text=chunk.text,
            passage_ids=[page.passage_ids[line] for line in chunk.lines],
            document_page=chunk.page,
            **shared,
        )
        for chunk in split_page(page.id, page.text.split("\n"), page.blocks, wanted.chunk_chars)
    ]
