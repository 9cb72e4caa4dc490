r"""Evaluate a formula from its LaTeX, so that a test checks what the reader sees.

Symbols are named without backslashes, spaces or the braces of a subscript: `\alpha_{mi}` is
`alpha_mi`. One whose value is a function acts, like Σ, on the rest of its term, up to any ×.

>>> float(evaluate(r"\dfrac{\Gamma(a+1)}{2\,b^{-2}} - \sum x_i", {"a": 3, "b": 2, "x_i": [1, 4]}))
7.0
"""

import re

import numpy as np
from scipy import special, stats

FUNCTIONS = {
    "Gamma(": special.gamma,
    "min(": np.minimum,
    "GammaLaw(": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "ExpLaw(": lambda rate: stats.expon(scale=1 / rate),
    "LomaxLaw(": lambda shape, scale: stats.lomax(shape, scale=scale),
    "BetaLaw(": stats.beta,
    "(": lambda value: value,
}
COMMANDS = {"frac": (np.divide, 2), "binom": (special.comb, 2), "sqrt": (np.sqrt, 1)}
DEFAULTS = {"e": np.e, "sum": lambda x: np.sum(x, axis=-1), "prod": lambda x: np.prod(x, axis=-1)}
TERM_ENDS = ("+", "-", ",", ")", "}", "]", "rvert")


def plain(tex):
    tex = re.sub(r"\\mathrm\{(Gamma|Exp|Lomax|Beta)\}", r"\1Law", tex)
    tex = re.sub(r"\\(?:mathrm|text)\{(\w+)\}", r"\1", tex).replace("dfrac", "frac")
    tex = re.sub(r"\\(?:,|[bB]ig|displaystyle)|\{\}", "", tex)
    return re.sub(r"_\{([^{}]*)\}", r"_\1", re.sub(r"[\\ ]", "", tex))


def sides(tex):
    """Split at each =, ~ or ∝ that no bracket encloses."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"[{(\[]|[})\]]|=|\\sim|\\propto", tex):
        depth += (mark[0] in "{([") - (mark[0] in "})]")
        if depth == 0 and mark[0] not in "})]":
            parts.append(tex[start : mark.start()])
            start = mark.end()
    return [*parts, tex[start:]]


def evaluate(tex, symbols):
    """Return the value of a formula's last side."""
    reader = Reader(plain(sides(tex)[-1]), DEFAULTS | symbols)
    value = reader.expression()
    assert not reader.rest, f"cannot read {reader.rest!r} in {tex}"
    return value


class Reader:
    def __init__(self, text, symbols):
        self.rest, self.symbols = text, symbols

    def take(self, *options):
        """Consume and return the longest option that comes next, if any."""
        found = max(filter(self.rest.startswith, options), key=len, default="")
        self.rest = self.rest[len(found) :]
        return found

    def enclosed(self, closer):
        value = self.expression()
        assert self.take(closer), f"expected {closer} before {self.rest!r}"
        return value

    def expression(self):
        value = -self.term() if self.take("-") else self.term()
        while sign := self.take("+", "-"):
            value = value + self.term() if sign == "+" else value - self.term()
        return value

    def term(self, ends=TERM_ENDS):
        value = self.factor()
        while self.rest and not self.rest.startswith(ends):
            divide = self.take("/", "times", "cdot") == "/"
            value = value / self.factor() if divide else value * self.factor()
        return value

    def factor(self):
        value = self.atom()
        if self.take("!"):
            return special.factorial(value)
        return value ** self.atom() if self.take("^") else value

    def atom(self):
        name = self.take(*self.symbols, *FUNCTIONS, *COMMANDS, *"0123456789{[", "log", "lvert")
        assert name, f"unknown symbol at {self.rest!r}"
        if name in self.symbols:
            value = self.symbols[name]
            if not callable(value):
                return np.asarray(value, dtype=float)
            bracketed = self.rest.startswith("[")
            return value(self.atom() if bracketed else self.term((*TERM_ENDS, "times")))
        if name in FUNCTIONS:
            arguments = [self.expression()]
            while self.take(",", ")") == ",":
                arguments.append(self.expression())
            return FUNCTIONS[name](*arguments)
        if name in COMMANDS:
            function, count = COMMANDS[name]
            return function(*[self.atom() for _ in range(count)])
        if name == "log":
            return np.log(self.factor())
        if name == "lvert":
            return np.abs(self.enclosed("rvert"))
        return float(name) if name.isdigit() else self.enclosed("}" if name == "{" else "]")
