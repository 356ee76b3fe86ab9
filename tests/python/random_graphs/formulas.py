"""The formulas that have a prebuilt kernel of their own. Chance alone would seldom build them."""

import ast
import re

from support import ROOT

OPS = {
    **{op.lower(): op for op in ("Add", "Equal", "Erf", "Exp", "IsNaN", "Less", "Sigmoid")},
    **{"bitwise_or": "Or", "divide": "Div", "maximum": "Max", "minimum": "Min"},
    **{"multiply": "Mul", "rint": "Round", "sqrt": "Sqrt", "subtract": "Sub", "where": "Where"},
    "sum": "ReduceSum",
}


def _formulas():
    header = (ROOT / "runtime/compounds.hpp").read_text()
    texts = re.findall(r'"(\w+\(.*?\))"', header)
    texts = [text for text in texts if set(re.findall(r"(\w+)\(", text)) <= set(OPS)]
    inner = [text for text in texts if text.count("(") == 1 and not re.search(r"\b_", text)]
    filled = {re.sub(r"\b_", part, text) for text in texts for part in inner}
    return [ast.parse(text, mode="eval").body for text in sorted(filled)]


FORMULAS = _formulas()


def formula(g, x):
    """Builds one on the shape of `x`. A leaf `v` varies along the last axis, and `s` does not."""
    x = x if g.dtype(x) == "float32" else g.cast(x, "float32")

    def build(term):
        if isinstance(term, ast.Call):
            op, inputs = OPS[term.func.id], [build(argument) for argument in term.args]
            if op == "ReduceSum":
                return g.node(op, *inputs, g.constant([-1]), keepdims=1)
            order = g.pick([1, -1]) if op in ("Add", "Mul") else 1
            return g.node(op, *inputs[::order])
        if term.id == "v":
            return x if g.chance(0.6) else g.data(g.pick([g.shapes(x), g.narrowed(x)]), g.dtype(x))
        if g.chance(0.2):
            return g.node("ReduceMax", x, g.constant([-1]), keepdims=1)
        return g.data([(*shape[:-1], 1) for shape in g.narrowed(x)], g.dtype(x))

    return build(g.pick(FORMULAS))
