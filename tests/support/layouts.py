"""Writers of the layouts in which people save configurations.

Each takes a folder and ``{size: {control: array(sample, L, L)}}``, and returns the source and
the options with which to import what it wrote.
"""

import json
import pickle

import h5py
import numpy as np
import pandas as pd
import scipy.io
import xarray as xr
from PIL import Image

RAGGED, EVEN, BINARY = {}, {}, {}


def layout(kind):
    return lambda writer: kind.setdefault(writer.__name__, writer)


def points(data):
    return [(size, T, x) for size, by_control in data.items() for T, x in by_control.items()]


def flat(x):
    return x.reshape(len(x), -1)


def joined(by_control):
    controls = np.repeat(list(by_control), [len(x) for x in by_control.values()])
    return np.concatenate(list(by_control.values())), controls


@layout(RAGGED)
def npy_named(folder, data):
    for size, T, x in points(data):
        np.save(folder / f"ising_L{size}_T{T}.npy", x)
    return folder, {}


@layout(RAGGED)
def npy_pattern_in_folders(folder, data):
    for size, T, x in points(data):
        (folder / f"{size}/at {T}").mkdir(parents=True)
        np.save(folder / f"{size}/at {T}/run_1.npy", np.asfortranarray(flat(x)))
    return f"{folder}/{{size}}/at {{control}}/run_*.npy", {}


@layout(RAGGED)
def npy_with_second_file(folder, data):
    for size, by_control in data.items():
        x, controls = joined(by_control)
        np.save(folder / f"x_L{size}.npy", flat(x))
        np.savetxt(folder / f"labels_{size}.txt", controls)
    return f"{folder}/x_*.npy", {"control_file": f"{folder}/labels_{{size}}.txt"}


@layout(RAGGED)
def npy_of_a_dict(folder, data):
    for size, by_control in data.items():
        np.save(folder / f"L{size}.npy", by_control, allow_pickle=True)
    return folder, {}


@layout(RAGGED)
def npz_interleaved(folder, data):
    for size, by_control in data.items():
        x, controls = joined(by_control)
        turn = np.argsort(
            np.concatenate([np.arange(len(x)) for x in by_control.values()]), kind="stable"
        )
        temperatures = controls[turn].astype(np.float32)
        path = folder / f"run{size}.npz"
        np.savez_compressed(path, spins=flat(x)[turn], T=temperatures, L=size, J=1.0, E=turn)
    return folder, {}


@layout(RAGGED)
def npz_keyed(folder, data):
    np.savez(folder / "all.npz", **{f"L{size}_T={T}": x for size, T, x in points(data)})
    return folder / "all.npz", {}


@layout(EVEN)
def npz_grid(folder, data):
    for size, by_control in data.items():
        grid = np.stack([flat(x) for x in by_control.values()])
        np.savez(folder / f"L={size}.npz", configs=grid, betas=list(by_control))
    return folder, {}


@layout(RAGGED)
def text_named(folder, data):
    for size, T, x in points(data):
        np.savetxt(folder / f"L{size}_T{T}.txt", flat(x), fmt="%g", newline=" \r\n", header="spins")
    return f"{folder}/L{{size}}_T{{control}}.txt", {}


@layout(RAGGED)
def text_of_grids(folder, data):
    for size, by_control in data.items():
        with (folder / f"run{size}.dat").open("w") as file:
            for T, x in by_control.items():
                file.write(f"# T = {T}\n")
                for grid in x:
                    np.savetxt(file, grid, fmt="%g")
                    file.write("\n")
    return folder, {}


@layout(RAGGED)
def text_stacked(folder, data):
    for size, T, x in points(data):
        np.savetxt(folder / f"{size}_T{T}.txt", x.reshape(-1, size), fmt="%g", delimiter="\t")
    return f"{folder}/{{size}}_T{{control}}.txt", {"shape": "L,L"}


@layout(RAGGED)
def text_last_column(folder, data):
    for size, by_control in data.items():
        x, controls = joined(by_control)
        np.savetxt(folder / f"table{size}.txt", np.column_stack([flat(x), controls]))
    return folder, {"control_column": -1}


@layout(RAGGED)
def csv_from_pandas(folder, data):
    for size, by_control in data.items():
        x, controls = joined(by_control)
        frame = pd.DataFrame(flat(x)).add_prefix("s").assign(Temp=controls, energy=0.5, tag="a")
        frame.to_csv(folder / f"table{size}.csv", sep=";", decimal=",")
    return folder, {}


@layout(RAGGED)
def csv_control_by_position(folder, data):
    for size, by_control in data.items():
        x, controls = joined(by_control)
        frame = pd.DataFrame(flat(x)).add_prefix("s").assign(U=controls)
        frame.to_csv(folder / f"table{size}.csv.gz")
    return folder, {"control_column": -1}


@layout(RAGGED)
def npy_with_one_list_of_controls(folder, data):
    for size, by_control in data.items():
        np.save(folder / f"L-{size}.npy", joined(by_control)[0])
    controls = np.concatenate([joined(by_control)[1] for by_control in data.values()])
    np.savetxt(folder / "temperatures.txt", controls)
    return folder, {"shape": "L,L"}


@layout(RAGGED)
def csv_in_columns(folder, data):
    for size, T, x in points(data):
        frame = pd.DataFrame(flat(x).T).add_prefix("Measurement ")
        frame.to_csv(folder / f"L={size}_J=1_class={int(T > 2)}_g={T}_z.csv", index=False)
    return folder, {}


@layout(RAGGED)
def csv_transposed(folder, data):
    for size, T, x in points(data):
        np.savetxt(folder / f"{size}x{size}_T{T}.csv", flat(x).T, delimiter=",")
    return folder, {"transpose": True}


@layout(RAGGED)
def json_records(folder, data):
    records = [
        {"L": size, "T": T, "spins": sample.tolist()} for size, T, x in points(data) for sample in x
    ]
    (folder / "all.json").write_text(json.dumps(records))
    return folder, {"shape": "L,L"}


@layout(RAGGED)
def json_lists(folder, data):
    for size, by_control in data.items():
        content = {
            "params": {"L": size},
            "temperatures": list(by_control),
            "configurations": [flat(x).tolist() for x in by_control.values()],
        }
        (folder / f"run{size}.json").write_text(json.dumps(content))
    return folder, {}


@layout(RAGGED)
def hdf5_groups(folder, data):
    with h5py.File(folder / "all.h5", "w") as file:
        for index, (size, T, x) in enumerate(points(data)):
            group = file.create_group(f"L{size}/run{index}")
            group.attrs["temperature"] = T
            group["spins"], group["energy"] = flat(x), np.zeros(len(x))
    return folder / "all.h5", {}


@layout(EVEN)
def netcdf(folder, data):
    for size, by_control in data.items():
        grid = np.stack(list(by_control.values()), axis=-1)
        array = xr.DataArray(grid, {"T": list(by_control)}, ("sample", "x", "y", "T"))
        array.rename("s").astype(float).to_netcdf(
            folder / f"run{size}.nc", engine="scipy" if size % 2 else None
        )
    return folder, {}


@layout(RAGGED)
def matlab(folder, data):
    for size, by_control in data.items():
        x, controls = joined(by_control)
        scipy.io.savemat(folder / f"run{size}.mat", {"S": np.moveaxis(x, 0, -1), "T": controls})
    return folder, {}


@layout(RAGGED)
def pickled_dict(folder, data):
    for protocol, (size, by_control) in zip((2, 5, 4), data.items(), strict=False):
        content = {np.float64(T): list(x) for T, x in by_control.items()}
        (folder / f"L{size}.pkl").write_bytes(pickle.dumps(content, protocol))
    return folder, {}


@layout(BINARY)
def pickled_bits(folder, data):
    for size, T, x in points(data):
        (folder / f"Ising_L{size}_T={T}.pkl").write_bytes(pickle.dumps(np.packbits(x), 3))
    return folder, {"packed_bits": True}


@layout(BINARY)
def npy_bits_by_row(folder, data):
    for size, T, x in points(data):
        np.save(folder / f"L{size}_T{T}.npy", np.packbits(flat(x), axis=1))
    return folder, {"packed_bits": True}


@layout(BINARY)
def digit_strings(folder, data):
    for size, T, x in points(data):
        np.savetxt(folder / f"L{size}_T{T}.txt", flat(x), fmt="%d", delimiter="")
    return folder, {}


@layout(BINARY)
def png_folders(folder, data):
    for size, T, x in points(data):
        (folder / f"L{size}/T_{T}").mkdir(parents=True)
        for index, sample in enumerate(x):
            pixels = (255 * sample).astype(np.uint8).repeat(2, 0).repeat(2, 1)
            Image.fromarray(pixels).convert("RGBA").save(folder / f"L{size}/T_{T}/{index}.png")
    return folder, {}
