"""How pdflatex must be given each character, and which packages that takes."""

import re
import unicodedata

# A character, with the accents that are typed after it.
CHARACTER = re.compile(r".[\u0300-\u036f]*", re.DOTALL)
# Emoji's variation selectors, soft hyphens, and marks without width.
_INVISIBLE = re.compile(r"[\ufe00-\ufe0f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
# LaTeX reads these from UTF-8 in any font encoding.
_NATIVE = "¡¢£¤¥¦§¨©ª®¯´¶¸º¼½¾¿ÆØßæøıŁłŒœ‘’“”‰€℃№™ÀÁÂÃÄÅÇÈÉÊËÑÖÜàáâãäåçèéêëíïñóôõöúü"


def _pairs(text: str) -> dict[str, str]:
    """Read words such as `≤leq` as a character and the name of its command."""
    return {word[0]: word[1:] for word in text.split()}


_MATHS = _pairs(
    """
    αalpha βbeta γgamma δdelta εepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi
    ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega ςvarsigma ϑvartheta ϖvarpi ϱvarrho
    ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ∆Delta ∑Sigma ∏Pi
    ±pm ∓mp ×times ⨯times ÷div ·cdot ⋅cdot ∙bullet •bullet ∘circ ◦circ ∗ast ⋆star ⋄diamond
    ⊕oplus ⊖ominus ⊗otimes ⊙odot ⊘oslash ∩cap ∪cup ∧wedge ∨vee ¬neg √surd ∫int
    ≤leq ≥geq ≠neq ≈approx ∼sim ≃simeq ≅cong ≡equiv ∝propto ≪ll ≫gg ⊥perp ∥parallel ‖|
    ∈in ∉notin ⊂subset ⊃supset ⊆subseteq ⊇supseteq ∅emptyset ∀forall ∃exists ⊤top
    ∞infty ∂partial ∇nabla ℓell ⟨langle ⟩rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ⋯cdots
    ←leftarrow →rightarrow ↑uparrow ↓downarrow ↔leftrightarrow ↕updownarrow ↦mapsto
    ↗nearrow ↘searrow ↙swarrow ↖nwarrow ⟶rightarrow ⟵leftarrow ➡rightarrow ⬅leftarrow
    ⬆uparrow ⬇downarrow ⇐Leftarrow ⇒Rightarrow ⇑Uparrow ⇓Downarrow ⇔Leftrightarrow
    ○bigcirc ◯bigcirc △bigtriangleup ▽bigtriangledown ◁triangleleft ▷triangleright
    ◇diamondsuit ♢diamondsuit ♡heartsuit ♯sharp ♭flat ♮natural
    """
)
_AMS_MATHS = _pairs(
    """
    □square ☐square ☒boxtimes ⊞boxplus ◊lozenge ◀blacktriangleleft ▶blacktriangleright
    ⩽leqslant ⩾geqslant ≲lesssim ≳gtrsim ≜triangleq ⇄rightleftarrows ↺circlearrowleft
    """
)
# The font encoding that most classes start in lacks these, so they are set in T1.
_T1 = _pairs(
    """
    «guillemotleft »guillemotright ‹guilsinglleft ›guilsinglright ‚quotesinglbase „quotedblbase
    ÐDH ðdh ÞTH þth ĐDJ đdj ŊNG ŋng
    """
)
# Unicode's block of dingbats keeps the order of the font that pifont uses. The places of symbols
# that Unicode already had were later filled with emoji.
_DINGBATS = {
    chr(0x2700 + place): place + (32 if place < 0x60 else 64)
    for place in [*range(0x01, 0x5F), *range(0x61, 0xBF)]
    if chr(0x2700 + place) not in "✅✊✋✨❌❎❓❔❕❗➕➖➗➰"
}
_DINGBATS |= {"✅": 52, "☑": 51, "🗸": 51, "❌": 54, "❎": 54, "★": 72, "⭐": 72, "☆": 73}
_DINGBATS |= {"●": 108, "■": 110, "▲": 115, "▼": 116, "◆": 117}
_DINGBATS |= {symbol: 168 + place for place, symbol in enumerate("♣♦♥♠①②③④⑤⑥⑦⑧⑨⑩")}

SYMBOLS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    # Braces keep these from being read as options of the `\\` that ends the row before.
    **{character: f"{{{character}}}" for character in "[*"},
    **{character: f"${character}$" for character in "<>|"},
    **{character: character for character in _NATIVE},
    **{character: rf"\ding{{{number}}}" for character, number in _DINGBATS.items()},
    **{character: f"$\\{name}$" for character, name in (_MATHS | _AMS_MATHS).items()},
    **{character: rf"{{\fontencoding{{T1}}\selectfont\{name}}}" for character, name in _T1.items()},
    # TeX has no commands for the Greek letters that look like Latin ones.
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    **dict(zip("‐‒–—―", ["-{}", "--", "--", "---", "---"], strict=True)),
    "\\": r"$\backslash$",
    "~": r"$\sim$",
    "^": r"\^{}",
    '"': "''",
    "`": r"\`{}",
    "−": "$-$",
    "➖": "$-$",
    "➕": "$+$",
    "⁄": "/",
    "′": "$'$",
    "²": "$^2$",
    "°": r"$^\circ$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
}
# Each accent's command in text, and in mathematics if it has one there.
_ACCENTS = {
    "\u0300": ("`", "grave"),
    "\u0301": ("'", "acute"),
    "\u0302": ("^", "hat"),
    "\u0303": ("~", "tilde"),
    "\u0304": ("=", "bar"),
    "\u0305": ("=", "bar"),
    "\u0306": ("u", "breve"),
    "\u0307": (".", "dot"),
    "\u0308": ('"', "ddot"),
    "\u030a": ("r", "mathring"),
    "\u030b": ("H", ""),
    "\u030c": ("v", "check"),
    "\u0323": ("d", ""),
    "\u0326": ("textcommabelow", ""),
    "\u0327": ("c", ""),
    "\u0328": ("k", ""),
}
_PACKAGES = {
    "xcolor": r"\\textcolor\b",
    "amssymb": rf"\\({'|'.join(['mathbb', 'checkmark', *_AMS_MATHS.values()])})\b",
    "pifont": r"\\ding\b",
}


def latex_of(character: str) -> str | None:
    """Return the LaTeX for one match of `CHARACTER`, or None if pdflatex cannot print it."""
    if character in SYMBOLS or character.isascii():
        return SYMBOLS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if accents:
        return _accented(letter, accents)
    # What remains may be another form of known characters, as ₂, ℒ, µ and … are.
    usual = unicodedata.normalize("NFKC", character)
    parts = [latex_of(part) for part in usual] if usual != character else [None]
    if None in parts:
        return None
    latex, name = "".join(filter(None, parts)), unicodedata.name(character)
    form = unicodedata.decomposition(character)
    if form.startswith(("<super>", "<sub>")):
        return rf"\text{'sub' if form.startswith('<sub>') else 'super'}script{{{latex}}}"
    if usual.isascii() and re.search("(SCRIPT|DOUBLE-STRUCK) CAPITAL", name):
        return rf"$\math{'cal' if 'SCRIPT' in name else 'bb'}{{{latex}}}$"
    return latex


def printable(text: str) -> str:
    """Replace each symbol that pdflatex cannot print, such as an emoji, by its number in Unicode.

    Text in another script is left whole, since it needs XeLaTeX or LuaLaTeX in any case.
    """
    if text.isascii():
        return text
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
    if has_other_script(text):
        return text
    return "".join(
        character if latex_of(character) else "".join(f"[U+{ord(c):04X}]" for c in character)
        for character in CHARACTER.findall(text)
    )


def has_other_script(text: str) -> bool:
    """Say whether the text has a letter that pdflatex cannot print."""
    characters = [] if text.isascii() else CHARACTER.findall(text)
    return any(each[0].isalpha() and latex_of(each) is None for each in characters)


def packages_for(source: str) -> list[str]:
    """Return the packages that define the colours and symbols in this LaTeX."""
    return [package for package, command in _PACKAGES.items() if re.search(command, source)]


def _accented(letter: str, accents: list[str]) -> str | None:
    """Return the LaTeX for a Latin or Greek letter with accents, if TeX has them all."""
    latex = latex_of(letter)
    if latex is None or not letter.isalpha() or not set(accents) <= set(_ACCENTS):
        return None
    in_maths = latex.startswith("$")
    commands = [_ACCENTS[accent][1 if in_maths else 0] for accent in accents]
    if not all(commands):
        return None
    latex = latex.strip("$")
    for command in commands:
        latex = f"\\{command}{{{latex}}}"
    if "k" in commands:
        return rf"{{\fontencoding{{T1}}\selectfont{latex}}}"
    return f"${latex}$" if in_maths else latex
