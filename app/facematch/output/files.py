"""Files made a piece at a time, so that their size does not matter."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from facematch.output.sheets import Sheet, csv_chunks


class File(NamedTuple):
    name: str
    chunks: Iterable[bytes]


def csv_file(sheet: Sheet, name: str = "") -> File:
    return File(name or f"{sheet.name}.csv", (chunk.encode() for chunk in csv_chunks(sheet)))


def text_file(name: str, lines: Iterable[str]) -> File:
    return File(name, [f"{line}\n".encode() for line in lines])


class _UnseekableBuffer(io.BytesIO):
    """A buffer that refuses to seek, so that ZipFile never goes back to what has been sent."""

    def seek(self, *_: int) -> int:
        raise io.UnsupportedOperation

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drain(self) -> bytes:
        written = self.getvalue()
        super().seek(0)
        self.truncate()
        return written


def zip_chunks(files: Iterable[File]) -> Iterator[bytes]:
    buffer = _UnseekableBuffer()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for file in files:
            with archive.open(file.name, "w", force_zip64=True) as member:
                for chunk in file.chunks:
                    member.write(chunk)
                    yield buffer.drain()
    yield buffer.drain()


def write_files(files: Iterable[File], folder: Path) -> None:
    """Write files to a folder. Earlier ones are replaced only when every new one is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as staging:
        for file in files:
            Path(staging, file.name).touch(mode=0o600)  # It holds participants' data.
            with Path(staging, file.name).open("wb") as written:
                written.writelines(file.chunks)
        for staged in Path(staging).iterdir():
            staged.replace(folder / staged.name)
