"""Spells out the symbols that an encoding lacks, such as ν in a Windows code page."""

import codecs
import unicodedata

SPELL = "critica.spell"
_SYMBOLS = {
    **{"−": "-", "–": "-", "—": "-", "×": "x", "·": "*", "±": "+/-", "≤": "<=", "≥": ">="},
    **{"≈": "~", "→": "->", "√": "sqrt", "⟨": "<", "⟩": ">", "′": "'", "…": "...", "∞": "inf"},
    **{"λ": "lambda", "Λ": "Lambda"},  # Unicode leaves out the b.
}


def spelled_for(encoding: str | None, text: str) -> str:
    return text.encode(encoding, SPELL).decode(encoding) if encoding else text


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text, at = error.object, error.start
    symbol, name = text[at], unicodedata.name(text[at], "").split()
    if name[:1] == ["SUPERSCRIPT"]:
        follows = at and unicodedata.name(text[at - 1], "").startswith("SUPERSCRIPT")
        spelled = "^" * (not follows) + unicodedata.normalize("NFKC", symbol).replace("−", "-")
    elif name[:1] == ["GREEK"] and len(name) == 4:
        spelled = name[3].title() if name[1] == "CAPITAL" else name[3].lower()
    elif name[:1] == ["LATIN"]:
        spelled = unicodedata.normalize("NFD", symbol)[0]  # without its accent
    else:
        spelled = symbol
    return _SYMBOLS.get(symbol, spelled).encode("ascii", "backslashreplace").decode(), at + 1


codecs.register_error(SPELL, _spell)
