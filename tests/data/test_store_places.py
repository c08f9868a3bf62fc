"""Stores at URLs, and on file systems that are not a local Linux disk. The latter are mimicked."""

import errno
import os
import socket
import subprocess
import sys
import traceback
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import critica
from critica import InputError, StoreError
from critica.ensemble import cgroups, place
from critica.ensemble.store import Store
from support.coins import Coins
from support.stores import sample


def test_a_file_url_is_unquoted(tmp_path):
    target = tmp_path / "my runs" / "β 50%.zarr"
    sample(target.as_uri())
    assert [path.name for path in tmp_path.iterdir()] == ["my runs"]
    assert critica.info(target, verify=True).complete


def test_a_url_that_went_through_path_makes_no_local_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="as a string"):
        sample(Path("memory://bucket/s.zarr"))
    assert not list(tmp_path.iterdir())


def test_a_failed_import_to_a_url_spares_its_neighbours(tmp_path):
    sample(f"memory://{tmp_path}/s1")
    with pytest.raises(InputError):
        spins = [[[0.5, 1.5], [2.5, 3.5]]]
        critica.import_ensemble(spins, control=1, values="x", output=f"memory://{tmp_path}/s[12]")
    assert critica.info(f"memory://{tmp_path}/s1", verify=True).complete


class Refusing(MemoryFileSystem):
    protocol = "refusing"

    def info(self, path, **options):
        raise RuntimeError(f"bad bucket {path.split('/')[2:4]} in {path}")


@pytest.mark.parametrize(
    "url",
    [
        "refusing://me:SECRET@host/s.zarr",
        "refusing://KEY:SECRET/SECRET+x@host/s.zarr",
        "refusing://host/s.zarr?token=SECRET",
        "unknown://SECRET@host/s.zarr",
        "memory://me:SECRET@host/s.zarr",
    ],
)
def test_no_message_shows_credentials(url):
    fsspec.register_implementation("refusing", Refusing, clobber=True)
    with pytest.raises(StoreError, match="://host/s") as refusal:
        critica.info(url)
    assert "SECRET" not in "".join(traceback.format_exception(refusal.value))


@pytest.fixture(params=[errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS, 524])
def no_flock(request, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)


def test_without_flock_there_is_still_one_writer(no_flock, tmp_path):
    with Store(tmp_path / "s").locked(), pytest.raises(StoreError, match=r"delete .*\.s\.writer"):
        sample(tmp_path / "s")
    assert sample(tmp_path / "s").attrs["complete"]
    assert [path.name for path in tmp_path.iterdir()] == ["s"]


@pytest.mark.parametrize("no_flock", [errno.ENOLCK], indirect=True)
@pytest.mark.parametrize("host", [socket.gethostname(), "another-node"])
def test_without_flock_only_a_dead_writer_of_this_host_is_replaced(no_flock, tmp_path, host):
    die = (
        f"import filelock, os, socket; socket.gethostname = lambda: {host!r};"
        "lock = filelock.SoftFileLock('.s.writer'); lock.acquire(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", die], cwd=tmp_path, check=True)
    if host == "another-node":
        with pytest.raises(StoreError, match="if it is dead, delete"):
            sample(tmp_path / "s")
    else:
        assert sample(tmp_path / "s").attrs["complete"]


def test_a_store_needs_no_hard_links(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "link")
    assert sample(tmp_path / "s").attrs["complete"]


def test_a_reader_on_windows_does_not_fail_the_writer(tmp_path, monkeypatch):
    """There a file in use cannot be replaced, and a folder never can."""
    replace = Path.replace
    refused = set()

    def as_on_windows(source, target):
        if Path(target).is_dir() or (Path(target).exists() and target not in refused):
            refused.add(target)
            raise PermissionError(errno.EACCES, "Access is denied")
        refused.discard(target)
        return replace(source, target)

    expected = sample(None, chains=3)
    monkeypatch.setattr(Path, "replace", as_on_windows)
    sample(tmp_path / "s")
    assert sample(tmp_path / "s", chains=3)["size_4"].sizes == expected["size_4"].sizes
    for content in (b"old", b"new"):
        place.Place(tmp_path / "result.json").write(content)
    assert (tmp_path / "result.json").read_bytes() == b"new"
    (tmp_path / "empty").mkdir()
    spins = expected["size_4"]["configuration"].values
    assert critica.import_ensemble(spins, control=1, output=tmp_path / "empty").attrs["complete"]


def test_another_full_disk_is_not_blamed_on_the_store(tmp_path):
    class Logging(Coins):
        def draw(self, size, control, rng):
            raise OSError(errno.EDQUOT, "Disk quota exceeded", "/home/log")

    with pytest.raises(OSError, match="/home/log") as failure:
        sample(tmp_path / "s", Logging)
    assert str(tmp_path) not in str(failure.value)


GROUPS = {
    "SLURM, version 2": (
        "0::/slurm/job_7/step_0",
        {"slurm/job_7/step_0": "max", "slurm/job_7": 3 * 10**8, "slurm": 10**12},
    ),
    "SLURM, version 1": (
        "5:cpu,cpuacct:/\n4:memory:/slurm/job_7/step_0\n0::/",
        {"memory/slurm/job_7/step_0": 2**63 - 4096, "memory/slurm/job_7": 3 * 10**8},
    ),
    "Docker, version 2": ("0::/", {"": 3 * 10**8}),
    "Docker, version 1": ("4:memory:/docker/0123", {"memory": 3 * 10**8}),
}


@pytest.mark.parametrize("system", GROUPS)
def test_a_control_groups_memory_limit_is_a_refusal(system, tmp_path, monkeypatch):
    membership, limits = GROUPS[system]
    is_old = system.endswith("1")
    for group, limit in limits.items():
        files = {
            "memory.limit_in_bytes" if is_old else "memory.max": limit,
            "memory.usage_in_bytes" if is_old else "memory.current": 25 * 10**7,
            "memory.stat": f"{'total_' * is_old}inactive_file 50000000\nshmem 7",
        }
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / group / name).write_text(f"{content}\n")
    (tmp_path / "cgroup").write_text(membership + "\n")
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    with pytest.raises(InputError, match=r"of memory and 100\.0 MB is free"):
        sample(None, sizes=10**7)
