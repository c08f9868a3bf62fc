"""A real `dask scheduler` and real `dask worker` processes, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from distributed import Client


@contextmanager
def cluster(folder, count=2):
    """Yield the scheduler's address and the workers' processes."""
    file, processes = folder / "scheduler.json", []
    # As a nanny would; the workers run without one, so that a killed worker stays dead.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, "--host=127.0.0.1", "--no-dashboard"]
        command += [f"--scheduler-file={file}", "--dashboard-address=127.0.0.1:0"]
        processes.append(subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port=0")
        for _ in range(count):
            start("worker", "--nthreads=1", "--no-nanny", f"--local-directory={folder}")
        while not (file.exists() and file.read_text().endswith("}")):
            assert processes[0].poll() is None, "the scheduler did not start"
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with Client(address, timeout=120) as client:
            client.wait_for_workers(count, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
