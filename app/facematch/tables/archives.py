"""Open zip files within limits."""

import lzma
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from facematch.errors import UserError

MAX_FILES = 100_000
MAX_UNPACKED_BYTES = 4_000_000_000
# RuntimeError is how zipfile reports a password or an unknown compression method.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)
_UTF8_FLAG = 0x800


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(path)
    except ZIP_ERRORS:
        raise UserError(f"{path.name} is not a folder or a sound zip file") from None
    members = archive.infolist()
    if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        archive.close()
        raise UserError(
            f"{path.name} holds more than {MAX_FILES:,} files or {MAX_UNPACKED_BYTES // 10**9} GB; "
            "zip only the images that the manifest names"
        )
    return archive


def member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # macOS writes UTF-8 names without saying so
            name = name.encode("cp437").decode("utf-8")
    return name.replace("\\", "/")


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # Only these two methods unpack no more than is asked for.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UserError("is packed by an unusual method; make an ordinary (deflate) zip")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except ZIP_ERRORS:
        raise UserError("cannot be unpacked; the zip is damaged or has a password") from None
