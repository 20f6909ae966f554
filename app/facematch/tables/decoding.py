"""Turn a text file's bytes into text."""

from charset_normalizer import CharsetMatch, from_bytes

WESTERN = "cp1252"


def decode(data: bytes) -> CharsetMatch | None:
    """As its byte-order mark says, else as UTF-8 if it is that, else as Windows's Western code page."""
    # An empty chunk turns off guessing by how the text looks, which misreads most small tables.
    return from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", WESTERN],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()


def is_text(decoded: str) -> bool:
    """A stray zero is forgiven. Many mean a binary file, or UTF-16 without its mark."""
    return 4 * decoded.count("\0") <= len(decoded)
