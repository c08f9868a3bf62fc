"""xoshiro256++ (Blackman and Vigna), eight streams at once and a ninth for scalar code.

A generator is an array of `STATE_WORDS` words. Vector loops hold its streams in registers, between
`open_streams` and `close_streams`. No bit is used twice, so chains share no randomness.
"""

from typing import Any

import numpy as np

from critica import Array
from critica_plugins.spins.kernels.compiling import inline
from critica_plugins.spins.kernels.vectors import Vector, as_bytes, load, store

STATE_WORDS = 36
Streams = tuple[Any, Any, Any, Any]


@inline
def _next(streams: Streams) -> tuple[Streams, Any]:
    a, b, c, d = streams
    total = a + d
    word = ((total << np.uint64(23)) | (total >> np.uint64(41))) + a
    c, d = c ^ a, d ^ b
    turned = (d << np.uint64(45)) | (d >> np.uint64(19))
    return (a ^ d, b ^ c, c ^ (b << np.uint64(17)), turned), word


@inline
def open_streams(rng: Array) -> Streams:
    return load(rng, 0), load(rng, 8), load(rng, 16), load(rng, 24)


@inline
def close_streams(rng: Array, streams: Streams) -> None:
    store(rng, 0, streams[0])
    store(rng, 8, streams[1])
    store(rng, 16, streams[2])
    store(rng, 24, streams[3])


@inline
def random_bytes(streams: Streams) -> tuple[Streams, Vector]:
    streams, words = _next(streams)
    return streams, as_bytes(words)


@inline
def random_word(rng: Array) -> Any:
    (rng[32], rng[33], rng[34], rng[35]), word = _next((rng[32], rng[33], rng[34], rng[35]))
    return word


@inline
def uniform(rng: Array) -> float:
    return float(np.int64(random_word(rng) >> np.uint64(11))) * 2.0**-53
