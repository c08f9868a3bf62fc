"""What physicists call things, in column names, keys and file names."""

import re

_CONTROLS = {
    "control": "control controls controlparameter parameter param params",
    "temperature": "t ts temp temps temperature temperatures kt kbt tlist tvalues tvals",
    "beta": "beta betas β invt inversetemperature",
    "alpha": "alpha alphas α load",
    "K": "k ks",
    "p": "p ps",
    "g": "g gs",
    "h": "h hs hx hz field fields",
    "coupling": "j js coupling couplings",
    "lambda": "lambda lambdas lam λ",
    "gamma": "gamma gammas γ",
    "delta": "delta deltas δ",
    "kappa": "kappa kappas κ",
    "mu": "mu mus μ",
    "eta": "eta etas η noise",
    "density": "rho rhos ρ density densities",
    "disorder": "w disorder",
    "probability": "prob probability probabilities",
}
CONTROLS = list(_CONTROLS)
"""The control parameters known by name, the likeliest first."""

_CONTROL_OF = {alias: name for name, aliases in _CONTROLS.items() for alias in aliases.split()}
_NEVER_NEGATIVE = ("temperature", "beta", "p", "probability", "density")
_LENGTHS = {"l", "ls", "lx", "size", "sizes", "length", "systemsize", "latticesize", "linearsize"}
_COUNTS = {"n", "sites", "nsites", "nspins", "qubits", "nqubits"}
_CONFIGURATIONS = {
    *("configuration", "config", "conf", "cfg", "spin", "spinconfig", "spinconfiguration"),
    *("sample", "snapshot", "state", "lattice", "grid", "image", "x", "data", "angle", "theta"),
}

NUMBER = r"-?(?:\d+(?:[.,p]\d+|\.(?![^\W\d]))?|\.\d+)(?:[eE][-+]?\d+)?"
_ASSIGNMENT = re.compile(rf"([^\W\d_]+)(?:\s*[=:]\s*|[_ ]|-(?=\d))??({NUMBER})(_\d)?")


def plain(name: str) -> str:
    """A name without its case, punctuation and bracketed unit."""
    return re.sub(r"\s*\[.*\]$|\s+\(.*\)$|/(?:J|k_?B?)$|[\W_]", "", name.strip()).lower()


def control_named(name: str) -> str | None:
    """The control parameter that ``name`` stands for, if any."""
    if re.fullmatch(r"1\s*/\s*T", name.strip()):
        return "beta"
    return _CONTROL_OF.get(plain(name)) or _CONTROL_OF.get(plain(name.partition("(")[0]))


def size_named(name: str) -> str | None:
    """Return "L" for the name of a linear size, and "N" for that of a number of sites."""
    word = plain(name)
    return "L" if word in _LENGTHS else "N" if word in _COUNTS else None


def to_number(text: str) -> float:
    """The value of a number in a name, where 2p25, 2,25 and 2_25 stand for 2.25."""
    return float(re.sub("[p,_]", ".", text))


def labels_in(text: str) -> dict[str, float]:
    """The sizes and control values that a name such as ``runs/L16_T=2.25`` spells out.

    A control that reads two ways is NaN: ``T2_25`` may be run 25 at 2, and ``L-8-h-1`` have h = ±1.
    """
    square = re.search(r"(?<![\d.])(\d+)x\1(?!\d)", text)
    labels = {"L": float(square[1])} if square else {}
    for match in _ASSIGNMENT.finditer(text):
        word, digits, tail = match.groups()
        around = text[match.start() - 1 : match.start()] + text[match.end(2) :][:1]
        if word.islower() and digits.isdigit() and any(map(str.isalnum, around)):
            continue  # A run of random letters and digits, as in a hash.
        value = to_number(digits)
        # In a name such as isingL16 the label is the last, capitalised word.
        word = re.sub(r"^[A-Z]?[a-z]{2,}(?=[A-Z])", "", word)
        if size := size_named(word):
            if abs(value) >= 1 and value.is_integer():
                labels[size] = abs(value)
        # A whole number after a small t is a time step.
        elif (control := control_named(word)) and not (word == "t" and digits.isdigit()):
            dashed = match.end(1) == match.start(2) and value < 0
            if control in _NEVER_NEGATIVE and dashed:
                value = -value
            elif (tail and digits.isdigit()) or (dashed and around[:1] == "-"):
                value = float("nan")
            labels[control] = value
    return labels


def holds_configurations(name: str) -> bool:
    return re.sub(r"\d|s$", "", plain(name)) in _CONFIGURATIONS


def family(name: str) -> str:
    """What the names ``spin_1`` and ``spin_2``, or ``T=2`` and ``T=2.5``, have in common."""
    return re.sub(NUMBER, "#", name)
