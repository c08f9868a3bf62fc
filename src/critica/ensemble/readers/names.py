"""What physicists call things, in column names, keys and file names."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from critica.contracts import Array, Floats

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
    "probability": "prob probability probabilities physicalerrorrate physicalerror",
}
CONTROLS = list(_CONTROLS)
"""The control parameters known by name, the likeliest first."""

_CONTROL_OF = {alias: name for name, aliases in _CONTROLS.items() for alias in aliases.split()}
_NEVER_NEGATIVE = ("temperature", "beta", "p", "probability", "density")
_LENGTHS = {"l", "ls", "lx", "size", "sizes", "length", "systemsize", "latticesize", "linearsize"}
_COUNTS = {"n", "sites", "nsites", "nspins", "qubits", "nqubits"}
INNER_GROUPS = (
    *("params", "parameters", "meta", "metadata", "settings", "attrs", "info"),
    *("observables", "measurements", "results"),
)
"""Groups whose contents belong to the group around them."""
_DISTANCES = {"d", "distance", "codedistance"}
_RUN = re.compile(
    r"(?:rng|random|job|run|sample|strong)?(?:seed|run|sample|index|idx|id|job|task|rep|repeat|replica|"
    r"reali[sz]ation|trial|date|timestamp|unnamed\d*|draw|chain)|"
)
_EFFORT = re.compile(
    r"(?:n|no|num|numberof|total|mc|cpu|wall|run)?(?:sample|sweep|step|run|seed|count|bin|binsize|"
    r"meas|measurement|therm|thermali[sz]ation|warmup|mcs|iter|iteration|rep|repeat|replica|"
    r"reali[sz]ation|trial|shot|discard|time|second|elapsed|draw|chain)s?"
)
_OBSERVABLES = {
    "energy": r"e|es|en|ene|energy|energies",
    "magnetisation": r"m|ms|mags?|magneti[sz]ations?",
}
ERROR = re.compile(
    r"(?:std|stat|standard)?[ _.]?(?:err(?:or)?s?(?:[ _]?bars?)?(?![a-z])|(?<![a-z])err(?:or)?)"
    r"|uncertainty|±|\+/?-|(?<![a-z])(?:sem|unc)(?![a-z])",
    re.I,
)
SPREAD = re.compile(r"std[ _]?(?:dev)?|(?<![a-z])(?:sigma|se|sd)(?![a-z])|σ", re.I)
"""What may be the error of a mean, or only the scatter of its samples."""
_CONFIGURATIONS = {
    *("configuration", "config", "conf", "cfg", "spin", "spinconfig", "spinconfiguration"),
    *("sample", "snapshot", "state", "lattice", "grid", "image", "x", "data", "angle", "theta"),
}

NUMBER = r"-?(?:\d+(?:[.,p]\d+|\.(?![^\W\d]))?|\.\d+)(?:[eE][-+]?\d+)?"
_ASSIGNMENT = re.compile(rf"([^\W\d_]+)(?:\s*[=:]\s*|[_ ]|-(?=\d))??({NUMBER})(_\d)?")
_SETTING = re.compile(
    rf"(?<![^\W_])(?:([^\W\d_][^\W_]*)\s*=\s*({NUMBER})|([^\W\d_]+)_?({NUMBER}))(?![^\W_])"
)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its case, punctuation and bracketed unit."""
    return re.sub(r"\s*\[.*\]$|\s+\(.*\)$|/(?:J|k_?B?)$|[\W_]", "", name.strip()).lower()


def quantity(name: str) -> str:
    """``U``, ``U_mean`` and ``avg U`` are one quantity."""
    return re.sub(r"^(?:mean|avg|average|value)|(?:mean|avg|average|value)$", "", plain(name))


def control_named(name: str) -> str | None:
    """The control parameter that ``name`` stands for, if any."""
    if re.fullmatch(r"1\s*/\s*T", name.strip()):
        return "beta"
    return _CONTROL_OF.get(plain(name)) or _CONTROL_OF.get(_without_symbol(name.partition("(")[0]))


def likelihood(name: str) -> int:
    """A sort key under which the likeliest control comes first."""
    control = name if name in CONTROLS else control_named(name)
    return CONTROLS.index(control) if control else len(CONTROLS)


def size_named(name: str) -> str | None:
    """Return "L" for the name of a linear size, and "N" for that of a number of sites."""
    word = _without_symbol(name)
    return "L" if word in _LENGTHS else "N" if word in _COUNTS else None


def _without_symbol(name: str) -> str:
    """The words of a name such as ``Linear size L``."""
    return plain(re.sub(r"(?<=\w{4}),? [^\W\d]$", "", name.strip()))


def is_distance(name: str) -> bool:
    """A code's distance is its size, where nothing else is."""
    return plain(name) in _DISTANCES


def is_known(name: str) -> bool:
    """Whether a header would hold this name, and a title or a row of units hardly."""
    return bool(size_named(name) or control_named(name) or is_distance(name) or ERROR.match(name))


def numbers_runs(name: str) -> bool:
    """Whether it only tells independent runs apart, as a seed does."""
    return bool(_RUN.fullmatch(plain(name)))


def numbers_disorder(name: str) -> bool:
    """Whether its runs are random by name, and so may differ by far more than their errors."""
    return bool(re.search(r"seed|reali[sz]ation", plain(name)))


def is_bookkeeping(name: str) -> bool:
    """Whether it tells how a number was obtained, and as a rule not of what system."""
    return numbers_runs(name) or bool(_EFFORT.fullmatch(plain(name)))


def observable_named(name: str) -> str | None:
    for meaning, words in _OBSERVABLES.items():
        if re.fullmatch(
            rf"(?:total|abs)?(?:{words})(?:tot|total|abs|per(?:site|spin)|density)?", plain(name)
        ):
            return meaning
    return None


def head_a_series(header: Sequence[str]) -> bool:
    """Whether a counter comes first and an observable next, as in ``step E M``."""
    return is_bookkeeping(header[0]) and any(map(observable_named, header[1:2]))


def number_sites(header: Sequence[str]) -> bool:
    """Whether most of these names are one word with a number, as s0, s1, s2 are."""
    name, count = Counter(map(family, header)).most_common(1)[0]
    return "#" in name and count > 1 and 2 * count >= len(header)


def as_typed(values: Array) -> Floats:
    """A float32 2.1 is 2.1."""
    if values.dtype.kind != "f" or values.dtype.itemsize > 4:
        return values.astype(float, copy=False)
    distinct, inverse = np.unique(values, return_inverse=True)
    return np.asarray(distinct.astype(str).astype(float)[inverse]).reshape(values.shape)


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
        if match.end(1) == match.start(2) and re.match(r"\s*=", text[match.end(2) :]):
            continue  # The number is part of a name, as in J2=0.4.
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


def settings_in(text: str) -> dict[str, float]:
    """The numbers under names that are not known, as in ``J2=1``, ``D0.5`` or ``seed7``."""
    found = {}
    for word, digits, bare_word, bare_digits in _SETTING.findall(text):
        # A whole number that only follows a word may be part of a name, as in ising2.
        if word or not bare_digits.isdigit() or is_bookkeeping(bare_word):
            name = word or bare_word
            if not labels_in(f"{name}=1.0") or name[-1].isdigit():
                found[name] = to_number(digits or bare_digits)
    return found


def is_caption(text: str) -> bool:
    """Whether a line among rows of numbers only labels those below it, as ``L = 16`` does."""
    numbers = re.findall(rf"(?<![^\W_]){NUMBER}(?:\s*[x×]\s*\d+)*", text[:500])
    return 0 < len(labels_in(text[:500]) | settings_in(text[:500])) >= len(numbers)


def holds_configurations(name: str) -> bool:
    return re.sub(r"\d|s$", "", plain(name)) in _CONFIGURATIONS


def family(name: str) -> str:
    """What the names ``spin_1`` and ``spin_2``, or ``T=2`` and ``T=2.5``, have in common."""
    return re.sub(NUMBER, "#", name)
