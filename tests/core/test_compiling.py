"""Compiled code needs no room on disk."""

import errno
import runpy

from numba.core.caching import IndexDataCacheFile

SOURCE = "from critica_plugins.compiling import kernel\n@kernel\ndef add(x):\n    return x + {}\n"


def test_a_full_disk_neither_stops_a_kernel_nor_brings_back_an_old_one(tmp_path, monkeypatch):
    file = tmp_path / "loops.py"

    def add(amount):
        file.write_text(SOURCE.format(amount))
        return runpy.run_path(str(file), run_name="__main__")["add"](1)

    def refuse(*_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    assert add(1) == 2
    assert list(tmp_path.rglob("*.nbc"))
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", refuse)
    assert [add(100), add(100)] == [101, 101]
