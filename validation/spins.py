"""The spin engine against exact results, on other processors' instructions, and under Ctrl-C."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp
from scoreboard import Scoreboard

import critica
from critica.testing.enumeration import check_enumeration
from critica_plugins.spins import Clock, Ising, Potts
from critica_plugins.spins.algorithms import ALGORITHMS

SECONDS = 60
board = Scoreboard()


def ising_log_z(size, beta):
    """Kaufman's partition function of the periodic square lattice."""
    k = np.arange(2 * size)
    gamma = np.arccosh(np.cosh(2 * beta) / np.tanh(2 * beta) - np.cos(np.pi * k / size))
    gamma[0] = 2 * beta + np.log(np.tanh(beta))
    factors = [2 * f(size * gamma[odd::2] / 2) for odd in (0, 1) for f in (np.cosh, np.sinh)]
    logs = [np.log(np.abs(each)).sum() for each in factors]
    signs = [np.sign(each).prod() for each in factors]
    return size**2 / 2 * np.log(2 * np.sinh(2 * beta)) + logsumexp(logs, b=signs) - np.log(2)


def ising_exact(size, temperature, step=2e-4):
    """Energy and specific heat per site, by five-point differences of ln Z."""
    log_z = np.array([ising_log_z(size, 1 / temperature + step * i) for i in range(-2, 3)])
    slope = log_z @ [1, -8, 0, 8, -1] / (12 * step)
    curvature = log_z @ [-1, 16, -30, 16, -1] / (12 * step**2)
    return -slope / size**2, curvature / (size * temperature) ** 2


def observe_for(model, request, seconds):
    """Blocks of observables from two tasks side by side, for so long, warm-up included."""
    deadline = time.monotonic() + seconds

    def task(first_chain):
        part, blocks = replace(request, first_chain=first_chain), []
        while time.monotonic() < deadline:
            draws = model.sample(part)
            blocks.append({name: values[0] for name, values in draws.observables.items()})
            part = replace(part, resume=draws.state)
        return {name: np.hstack([block[name] for block in blocks]) for name in blocks[0]}

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(task, (0, request.chains)))


def exact_finite_ising():
    temperature = Ising().exact_critical_point()
    request = critica.Request(size=32, controls=(temperature,), chains=8, draws=2000, seed=1)
    parts = observe_for(Ising(), request, SECONDS)
    blocks = np.vstack([part["energy"].reshape(-1, request.draws) for part in parts])
    heat = 32**2 * ((blocks - blocks.mean()) ** 2).mean(axis=1) / temperature**2
    measured = {"energy": blocks.mean(axis=1), "specific heat": heat}
    for (name, values), exact in zip(measured.items(), ising_exact(32, temperature), strict=True):
        value, error = values.mean(), values.std() / np.sqrt(values.size - 1)
        met = abs(value - exact) < 3 * error
        board.check(f"Ising L=32 {name}", f"{exact:.6f}", f"{value:.6f} ± {error:.6f}", met)


def first_order_crossings():
    model = Potts(q=10)
    temperature = model.exact_critical_point()
    request = critica.Request(size=48, controls=(temperature,), chains=8, draws=10, seed=1)
    parts = observe_for(model, request, SECONDS)
    chains = [chain for part in parts for chain in part["energy"]]
    # The two phases have energies of −1.664 and −0.968. Only stored draws count.
    crossings = sum(np.diff(e[(e < -1.6) | (e > -1.0)] < -1.3).sum() for e in chains)
    board.check("q=10, L=48: crossings in a minute", "100", f"{crossings}", crossings >= 100)
    # At Tc each of the q ordered phases weighs as much as the disordered one.
    shares = np.array([np.mean(e < -1.316) for e in chains])
    share, error = shares.mean(), shares.std() / np.sqrt(shares.size - 1)
    met = abs(share - 10 / 11) < 3 * error
    board.check("q=10, L=48: ordered share", "0.909", f"{share:.3f} ± {error:.3f}", met)


def long_enumeration():
    cases = [(Ising(), 4), (Potts(field=0.123), 3), (Clock(q=5), 2), (Potts(q=20), 2)]
    for algorithm in ALGORITHMS:
        try:
            for model, size in cases:
                check_enumeration(model, size=size, algorithm=algorithm, draws=20_000)
            outcome = "matches"
        except AssertionError as fault:
            outcome = str(fault)
        board.check(
            f"enumeration, 10⁶ draws, {algorithm}", "matches", outcome, outcome == "matches"
        )


FINGERPRINT = """
import hashlib, critica
from critica_plugins.spins import Clock, Potts
digest = hashlib.sha256()
for model in (Potts(field=0.3), Potts(q=7), Clock(q=20), Clock(q=6, lattice="triangular")):
    request = critica.Request(size=21, controls=(0.9,), chains=5, draws=9, seed=1)
    digest.update(model.sample(request).configuration.tobytes())
print(digest.hexdigest())
"""


def other_processors():
    """Without byte shuffles, x86 takes the same plain LLVM path as Arm."""

    def fingerprint(**environment):
        command, environment = [sys.executable, "-c", FINGERPRINT], os.environ | environment
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    if os.uname().machine != "x86_64":
        return
    native = fingerprint()
    for name, cpu, features in (("AVX2", "haswell", "+avx2"), ("plain LLVM", "x86-64", "")):
        same = fingerprint(NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features) == native
        board.check(f"samples with {name}", "identical", "identical" if same else "differ", same)


def interruption():
    jobs = [(algorithm, 512) for algorithm in ALGORITHMS] + [("hybrid", 4096)]
    for algorithm, size in jobs:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "critica", "sample", "potts", "--control", "0.99,1.0"]
            command += ["--algorithm", algorithm, "--sizes"]
            subprocess.run([*command, "4", "-o", f"{folder}/warm"], capture_output=True, check=True)
            job = subprocess.Popen(
                [
                    *command,
                    str(size),
                    "--warmup",
                    "1000000",
                    "--draws",
                    "1",
                    "-o",
                    f"{folder}/s",
                ],
                stderr=subprocess.DEVNULL,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            )
            time.sleep(3)
            running, start = job.poll() is None, time.monotonic()
            job.send_signal(signal.SIGINT)
            job.wait()
            delay = time.monotonic() - start
        board.check(
            f"Ctrl-C, {algorithm}, L={size}", "1 s", f"{delay:.2f} s", running and delay < 1
        )


if __name__ == "__main__":
    exact_finite_ising()
    first_order_crossings()
    long_enumeration()
    other_processors()
    interruption()
    board.finish()
