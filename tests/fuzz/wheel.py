"""Seeds for wheel.c: archives of each method, with and without ZIP64, and bare streams."""

import io
import zipfile
import zlib
from unittest import mock

from support import samples

TEXT = samples.text("store.ptx")


def archive(method):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as opened:
        opened.writestr("a.ptx", TEXT)
        opened.writestr("b", "short")
    return out.getvalue()


def seeds(work):
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 50):
        wide = archive(zipfile.ZIP_DEFLATED)
    streams = [zlib.compress(TEXT, level)[2:] for level in (0, 9)]
    return [archive(zipfile.ZIP_STORED), archive(zipfile.ZIP_DEFLATED), wide, *streams]
