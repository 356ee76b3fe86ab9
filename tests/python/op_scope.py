"""The ops that docs/ops.md promises, and the dtypes that ONNX's schemas allow them."""

import re
from collections import defaultdict
from pathlib import Path

import onnx
from onnx import TensorProto

OLDEST_OPSET = 6

CODES = {
    f"tensor({name})": getattr(TensorProto, name.upper())
    for name in [
        *("bool", "float16", "bfloat16", "float", "double"),
        *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    ]
}


def _documented():
    """Maps each op in the table to the text of its row's dtypes."""
    page = (Path(__file__).parents[2] / "docs" / "ops.md").read_text()
    table = page.partition("## Ops and dtypes")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| ([a-z][^|]*) \| ([A-Z][^|]*) \|$", table, re.MULTILINE)
    return {op: dtypes for dtypes, ops in rows for op in ops.split(", ")}


def _schemas():
    """Maps each op to its versions that are in force at some supported opset, oldest first."""
    history = defaultdict(list)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: s.since_version):
        if not schema.domain:
            if schema.since_version <= OLDEST_OPSET:
                history[schema.name].clear()
            history[schema.name].append(schema)
    return dict(history)


DOCUMENTED = _documented()
SCHEMAS = _schemas()


def allowed_codes(parameter):
    """Returns ONNX's numbers for those of a formal parameter's types that halcast has."""
    return sorted(CODES[name] for name in parameter.types if name in CODES)
