"""Nothing is lost: kills at random moments, a full disk, a second writer, and a cluster.

``python validation/durability.py --run`` does one part: --sample, --run, --refusals or --workers.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from commands import command, critica
from scoreboard import Scoreboard

from critica import StoreError, open_ensemble

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.cluster import cluster

# Long enough that a chain comes in several blocks, and a size in several appends.
SAMPLE = "sample potts --sizes 16,48 --control 0.9,1.1,1.2 --chains 4 --draws 2400 --seed 1 --json"
SAMPLE = [*SAMPLE.split(), "--algorithm", "heat-bath", "--sweeps", "1", "--warmup", "100"]
RUN = ["run", "ising", "--sizes", "8,12,16", "--precision", "3e-3", "--seed", "1", "--json"]
KILLS, RUN_KILLS = 50, 5


def is_prefix(path, whole):
    """Whether what can be read of a store is the start of the unbroken one."""
    try:
        tree = open_ensemble(path)
    except StoreError as error:
        return "not a critica store" in str(error)
    return all(
        child.to_dataset().equals(
            whole[name].to_dataset().isel(sample=slice(child.sizes["sample"]))
        )
        for name, child in tree.children.items()
    )


def stored_bytes(store):
    try:
        return sum(file.stat().st_size for file in store.rglob("[0-9]*") if file.is_file())
    except FileNotFoundError:
        return 0


@contextmanager
def writing(words, store):
    """Start a command, yield it once it holds the store's lock, and kill it afterwards."""
    lock = store.with_name(f".{store.name}.lock")
    lock.unlink(missing_ok=True)
    process = subprocess.Popen(command(*words), stdout=subprocess.DEVNULL)
    while process.poll() is None and not lock.exists():
        time.sleep(0.005)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def kill_repeatedly(words, folder, inner, kills):
    """Kill and repeat each job until it ends. Return the jobs, and how many came out the same."""
    rng = np.random.default_rng(0)
    expected = critica(*words, "-o", folder / "whole").json()
    total = stored_bytes(folder / "whole" / inner)
    whole = open_ensemble(folder / "whole" / inner).compute()
    outcomes = []
    while kills:
        output, sound = folder / "killed", True
        # Moments are drawn by progress, not by the clock, so that a busy machine changes nothing.
        for share in np.sort(rng.uniform(-0.1, 1, min(kills, 5))):
            with writing([*words, "-o", output], output / inner) as process:
                while process.poll() is None and stored_bytes(output / inner) < share * total:
                    time.sleep(0.01)
                time.sleep(rng.uniform(0, 0.05))
            if process.returncode >= 0:
                break
            kills -= 1
            sound &= is_prefix(output / inner, whole)
        result = critica(*words, "-o", output).json()
        sound &= open_ensemble(output / inner).compute().identical(whole)
        outcomes.append(sound and result.get("transitions") == expected.get("transitions"))
        shutil.rmtree(output)
    return f"{sum(outcomes)} of {len(outcomes)} jobs identical", all(outcomes)


def sample(board, folder):
    outcome = kill_repeatedly(SAMPLE, folder, "", KILLS)
    board.check(f"sample, {KILLS} kills", "the samples of an unbroken job", *outcome)


def run(board, folder):
    outcome = kill_repeatedly(RUN, folder, "ensemble.zarr", RUN_KILLS)
    board.check(f"run, {RUN_KILLS} kills", "the samples and result of an unbroken job", *outcome)


def refusals(board, folder):
    critica(*SAMPLE, "-o", folder / "whole").json()
    whole = open_ensemble(folder / "whole").compute()
    # A limit on the size of files fails a write midway, as a full disk does.
    for limit in (100, 3000, 300_000):
        output = folder / f"full{limit}"
        full = subprocess.run(
            command(*SAMPLE, "-o", output),
            preexec_fn=lambda limit=limit: resource.setrlimit(
                resource.RLIMIT_FSIZE, (limit, limit)
            ),
            capture_output=True,
            text=True,
        )
        sound = full.returncode == 1 and full.stderr.count("\n") == 1 and is_prefix(output, whole)
        critica(*SAMPLE, "-o", output).json()
        sound &= open_ensemble(output).compute().identical(whole)
        board.check(
            f"writes fail past {limit} bytes", "one line; resumes", full.stderr.strip(), sound
        )

    endless = [*SAMPLE, "--sweeps", 10**5, "-o", folder / "busy"]
    with writing(endless, folder / "busy"):
        second = critica(*endless)
    board.check("second writer", "exit 2", second.stderr.strip()[:45], second.status == 2)
    huge = critica(*SAMPLE[:-6], "--draws", 10**12, "-o", folder / "huge")
    met = huge.status == 2 and "GB of disk" in huge.stderr and not (folder / "huge").exists()
    board.check("past the disk", "refused, with the estimate", huge.stderr.strip(), met)


def workers(board, folder):
    expected = critica(*RUN, "-o", folder / "local").json()["transitions"]
    with cluster(folder) as (address, processes):
        words = [*RUN, "-o", folder / "remote", "--scheduler", address]
        with writing(words, folder / "remote/ensemble.zarr") as job:
            while job.poll() is None and not list(folder.glob("remote/*/size_*")):
                time.sleep(0.05)
            processes[0].kill()
            job.wait()
    from critica.workflow.publishing import load

    same = job.returncode == 0 and load(folder / "remote").summary()["transitions"] == expected
    local, remote = (open_ensemble(folder / name / "ensemble.zarr") for name in ("local", "remote"))
    same &= local.compute().identical(remote.compute())
    board.check(
        "run on two workers, one killed",
        "the local samples and result",
        "identical" if same else "other",
        same,
    )


board = Scoreboard()
for part in (sample, run, refusals, workers):
    if f"--{part.__name__}" in sys.argv or not any(word.startswith("--") for word in sys.argv):
        with tempfile.TemporaryDirectory() as scratch:
            part(board, Path(scratch))
board.finish()
