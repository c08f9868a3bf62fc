"""A cluster gives the local results, with a user's own plugins, and when a worker dies."""

import os
import shutil
import signal
import threading
from pathlib import Path

import dask
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import critica
from critica.ensemble.store import Store
from critica.workflow import cluster as waiting
from support import coins
from support.cluster import cluster

JOB = {"sizes": [16, 32], "control": [0.1, 0.2, 0.3, 0.7, 0.8, 0.9], "draws": 10, "seed": 3}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as address_and_workers:
        yield address_and_workers


@pytest.fixture
def model_file(tmp_path):
    """The workers cannot import this file."""
    return Path(shutil.copy(coins.__file__, tmp_path / "model.py"))


def test_the_verbs_agree_with_local_threads(running, model_file, tmp_path):
    address, store = running[0], tmp_path / "s.zarr"
    local = critica.sample(model_file, **JOB)
    critica.sample(model_file, output=store, scheduler=address, **JOB)
    xr.testing.assert_identical(critica.open_ensemble(store).compute(), local)
    remote = critica.reduce(store, reducer="pca", seed=1, scheduler=address)
    assert remote.evidence == critica.reduce(local, reducer="pca", seed=1).evidence

    (store / "size_16/configuration/c/0/0").unlink()
    with pytest.raises(critica.StoreError, match="size_16/configuration/c/0/0"):
        critica.info(store, verify=True, scheduler=address)


def test_a_notebook_model_survives_a_killed_worker(running, tmp_path):
    address, workers = running
    pids, marker = [worker.pid for worker in workers], tmp_path / "killed"

    class Fatal(critica.IndependentModel):
        def suggested_sizes(self):
            return (4,)

        def suggested_range(self):
            return 0.0, 1.0

        def draw(self, size, control, rng):
            if control == 0.7 and os.getpid() in pids and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return {"x": rng.normal(control)}

    with Client(address):
        remote = critica.sample(Fatal(), **JOB)
    assert marker.exists()
    xr.testing.assert_identical(remote, critica.sample(Fatal(), **JOB))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(waiting, "_LOOK_SECONDS", 0.05)
    with dask.config.set({waiting.PATIENCE_SETTING: "0.5s"}):
        yield


def test_a_job_whose_workers_have_all_gone_says_so_and_stops(
    running, impatient, model_file, caplog
):
    address, workers = running
    store = model_file.with_name("s.zarr")
    critica.sample(model_file, output=store, **JOB)
    for worker in workers:
        worker.kill()
    with pytest.raises(critica.CriticaError, match=r"no worker for 0\.5 s.*resume"):
        critica.sample(model_file, output=store, scheduler=address, chains=9, **JOB)
    assert "The cluster has no worker; waiting 0.5 s" in caplog.text
    with Store(store).locked(), pytest.raises(critica.CriticaError, match="no worker"):
        critica.reduce(store, reducer="pca", scheduler=address)


def test_the_first_jobs_of_a_queue_are_waited_for(monkeypatch, caplog):
    monkeypatch.setattr(waiting, "_LOOK_SECONDS", 0.05)
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(LocalCluster, "requested", {"a job in the queue"})
    quiet = {"processes": False, "dashboard_address": None}
    with LocalCluster(n_workers=0, **quiet) as queue, Client(queue):
        threading.Timer(1.5, queue.scale, [1]).start()
        assert critica.sample(coins.Coins, **JOB).attrs["complete"]
    assert "waiting until its jobs start" in caplog.text
