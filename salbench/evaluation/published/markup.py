"""The plain text of a cell that is written in LaTeX or Markdown."""

import html
import re

_SCRIPT = "\N{INVISIBLE SEPARATOR}"  # stands where a subscript or superscript starts
_SYMBOLS = {
    "alpha": "α",
    "beta": "β",
    "gamma": "γ",
    "lambda": "λ",
    "xi": "ξ",
    "phi": "φ",
    "varphi": "φ",
    "omega": "ω",
    "sigma": "σ",
    "epsilon": "ε",
    "uparrow": "↑",
    "downarrow": "↓",
    "textuparrow": "↑",
    "textdownarrow": "↓",
    "dagger": "†",
    "dag": "†",
    "textdagger": "†",
    "ddagger": "‡",
    "ddag": "‡",
    "textdaggerdbl": "‡",
    "ast": "*",
    "star": "*",
    "pm": "±",
    "times": "×",
    "textminus": "-",
    "textendash": "–",
    "textemdash": "—",
    "max": "max",
    "min": "min",
    "etal": " et al.",
    "quad": " ",
    "newline": " ",
    "textsuperscript": _SCRIPT,
    "textsubscript": _SCRIPT,
}
_ARGUMENT = r"\s*\{(?:[^{}]|\{[^{}]*\})*\}"
_OPTIONS = r"(?:\s*\[[^\[\]]*\])*"
# Commands whose first arguments print nothing, by the number of such arguments.
_UNPRINTED = {
    1: r"[a-z]*cite[a-z]*|(?:text|cell|row)?color|colorbox|rotatebox|scalebox|raisebox|parbox"
    r"|[hv]space|[hv]?phantom|label|footnote|tnote|href|end",
    2: r"rule|fontsize|resizebox|setlength|renewcommand",
}
_COMMAND = re.compile(r"\\(?:([A-Za-z]+)\*?" + _OPTIONS + r"\s*|(.))|[${}^_~]", re.DOTALL)


def plain_latex(text: str) -> str:
    """Return what LaTeX prints, with scripts on the line and without citations and styles."""
    return _on_one_line(_without_commands(text))


def plain_markdown(text: str) -> str:
    """Return what Markdown shows, without emphasis, links and tags."""
    text = re.sub(r"\$[^$]+\$", lambda formula: _without_commands(formula[0]), text)
    text = re.sub(r"<su[bp]>", _SCRIPT, text)
    text = re.sub(r"\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\([^()]*\)", r"\1", text)
    text = re.sub(r"</?[A-Za-z][^<>]*>", "", re.sub(r"<br\s*/?>", " ", text))
    text = re.sub(r"(?<![\w\\])(\*{1,3}|_{1,3}|`)(.+?)(?<!\\)\1(?![^\W_])", r"\2", text)
    return _on_one_line(html.unescape(re.sub(r"\\([^\w\s]|_)", r"\1", text)))


def joins_numbers(text: str) -> bool:
    """Return whether a cell starts with digits of separate groups, as `\\rank{1}{.062}` does."""
    text = re.sub(r"\{([.,])\}", r"\1", text)  # 0{,}84 is one number
    text = re.sub(r"<(?!su[bp]>)[^<>]*>", "{}", text)  # a tag in Markdown
    return bool(re.match(r"[|\s*+-]*[\d.,]+\s*\|[|\s]*[.,]?\d", _without_commands(text, gap="|")))


def _without_commands(text: str, gap: str = "") -> str:
    """Return the text with `gap` in place of each brace and each command that prints nothing."""
    text = re.sub(rf"\\begin{_ARGUMENT}{_OPTIONS}(?:{_ARGUMENT})?", " ", text)
    for count, names in _UNPRINTED.items():
        text = re.sub(rf"\\(?:{names})\b\*?{_OPTIONS}(?:{_ARGUMENT}){{{count}}}", "", text)
    return _COMMAND.sub(lambda found: _printed(found) or gap, text)


def _printed(found: re.Match[str]) -> str:
    command, escaped = found.groups()
    if command:
        return _SYMBOLS.get(command, "")
    if escaped:
        if escaped in "%&_#${}":
            return escaped
        return "" if escaped in "!()" else " "
    return {"~": " ", "^": _SCRIPT, "_": _SCRIPT}.get(found[0], "")


def _on_one_line(text: str) -> str:
    """Join scripts to their text, but keep a rank apart from a score, and a year from a name."""
    text = re.sub(rf"^\s*([-+]?\d*[.,]?\d+%?)\s*{_SCRIPT}.*", r"\1", text, flags=re.DOTALL)
    text = re.sub(rf"{_SCRIPT}(?='?\d\d+\s*$)", " ", text)
    return " ".join(text.replace(_SCRIPT, "").split())
