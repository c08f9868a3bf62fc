"""Ensembles whose order is hidden in various ways, and some with no transition at all."""

import numpy as np
import xarray as xr

import critica


def stored(model, sizes, control, *, samples=400, seed=0, **parameters):
    return critica.sample(
        model,
        parameters=parameters,
        sizes=sizes,
        control=control,
        chains=8,
        draws=samples // 8,
        seed=seed,
    )


def rebuilt(ensemble, change):
    """Only configurations and coordinates survive; ``change`` maps each size's configurations."""
    children = {}
    for name, child in ensemble.children.items():
        states = np.asarray(change(child["configuration"].values), np.uint8)
        dimensions = ("sample", *(f"site_{axis}" for axis in range(states.ndim - 1)))
        children[name] = xr.Dataset(
            {"configuration": (dimensions, states)},
            coords={key: child[key].variable for key in ("control", "chain", "draw")},
            attrs={"size": child.attrs["size"]},
        )
    return xr.DataTree.from_dict(children)


def renamed(ensemble, rng):
    largest = max(int(child["configuration"].max()) for child in ensemble.children.values())
    return rebuilt(ensemble, rng.permutation(largest + 1).take)


def stuck(model, sizes, control, *, seed=0, **parameters):
    """One Metropolis chain at each control value, which cannot leave its ordered state."""
    chain = {"chains": 1, "draws": 300, "sweeps": 100, "warmup": 10_000, "algorithm": "metropolis"}
    ensemble = critica.sample(
        model, parameters=parameters, sizes=sizes, control=control, seed=seed, **chain
    )
    return rebuilt(ensemble, np.asarray)


def bonds(ensemble):
    """Whether each spin equals its neighbour: the energy, with the order thrown away."""
    return rebuilt(
        ensemble, lambda spins: np.stack([spins == np.roll(spins, 1, a) for a in (1, 2)], axis=-1)
    )


def mattis_glass(ensemble, rng):
    """The states are renamed differently at every site."""

    def change(states):
        names = rng.random((*states.shape[1:], int(states.max()) + 1)).argsort(axis=-1)
        return np.take_along_axis(names[None], states[..., None], axis=-1)[..., 0]

    return rebuilt(ensemble, change)


def sign_pairs(ensemble, rng, side_by_side=False):
    """Each Ising spin becomes two random signs whose product it is."""

    def change(states):
        first = rng.integers(2, size=states.shape, dtype=np.uint8)
        pairs = np.stack([first, first ^ states], axis=-1)
        return pairs.reshape(*states.shape[:-1], -1) if side_by_side else pairs

    return rebuilt(ensemble, change)


def two_layers(first, second):
    """Two Ising ensembles on one grid, as four states."""
    others = (child["configuration"].values for child in second.children.values())
    return rebuilt(first, lambda states: 2 * states + next(others))


def shuffled(ensemble, rng):
    return rebuilt(ensemble, rng.permutation)


def mirrored(ensemble):
    """The control is the inverse temperature, so that the ordered side is the high one."""
    return ensemble.map_over_datasets(
        lambda data: data.assign_coords(control=1 / data["control"]) if data.data_vars else data
    )


def biased_coins(ensemble, rng, steepness):
    """Independent spins on the same grid, whose bias follows the control."""
    controls = (child["control"].values for child in ensemble.children.values())

    def change(states):
        control = next(controls)
        place = (control - control.mean()) / np.ptp(control)
        bias = (1 + np.tanh(steepness * place)) / 2
        return rng.random(states.shape) < bias.reshape(-1, *[1] * (states.ndim - 1))

    return rebuilt(ensemble, change)
