"""Fails if the disassembly shows that a generated kernel is not vectorised.

A kernel passes if it has a loop that loads or stores a whole vector register of its operands, and
that can go round without working on a single lane. So tails and rare paths may be scalar, but one
scalarised step on the main path fails. Integer instructions on general registers are taken for
address arithmetic, except for division.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

# The kernels that are not vectorised, and why. A match that is vectorised fails too.
EXCEPTIONS = {
    r".*_copy_any_.*": "Strides are arbitrary on both sides.",
    r".*_gather_uint\d+_[12]": "Each element is loaded from an address of its own.",
    r"(sse41|avx2)_cast_b?float\d+_uint64_0|(sse41|avx2)_cast_int64_b?float16_0": (
        "Before AVX-512, x86 converts between floats and 64-bit integers one at a time."
    ),
    r"(sse41|avx2|neon)_cast_uint64_float(16|32)_0|neon_cast_int64_float(16|32)_0": (
        "No vector instruction rounds a 64-bit integer to float32 in one step."
    ),
    r"sse41_(fmod|remainder|floor_divide)_b?float.*": "An exact remainder needs FMA, or libm.",
    r"neon_((reduce_)?multiply|fmod|remainder)_u?int64_.|neon_index_int\d+_[^35]"
    r"|neon_floor_divide_int64_.|neon_(floor_)?divide_u?int64_2": (
        "NEON cannot multiply 64-bit lanes."
    ),
    r"neon_deinterleave_uint64_3": "LLVM loads each element into its lane.",
    r"avx2_interleave_uint8_4": "It works on 16-byte vectors, within which AVX2 zips.",
}


@dataclass(frozen=True)
class Syntax:
    """Patterns that match the start of an instruction."""

    whole_vector: str  # Loads or stores a whole register, other than on the stack.
    half_vector: str  # The same for half of one, which float16 widens to a whole one.
    single_lane: str
    branch: str
    no_fall_through: str


def x86(whole: str, half: str) -> Syntax:
    return Syntax(
        whole_vector=rf".*{whole}WORD PTR \[(?!rsp)",
        half_vector=rf".*\b{half}WORD PTR \[(?!rsp)",
        single_lane=r"v?(add|sub|mul|div|sqrt|min|max|round|rndscale|cmp\w*|u?comi)s[sd] "
        r"|vfn?m(add|sub)\d+s[sd] |v?cvtt?(u?si|s[sd])2"
        r"|v?(pextr|pinsr|extractps|insertps)|i?div |call "
        r"|v?movs[sd] .*\*[48]\]|.*BYTE PTR \[rsp\+r",  # The last reads a mask lane by lane.
        branch=r"j\w+ ",
        no_fall_through=r"jmp |ret",
    )


SYNTAXES = {
    "sse41": x86("XMM", "XMM"),
    "avx2": x86("YMM", "XMM"),
    "avx512": x86("ZMM", "YMM"),
    "neon": Syntax(
        whole_vector=r"((ld|st)(u?r|p) q|(ld|st)[1-4] \{[^}]*\.(16b|8h|4s|2d)\}).*\[x",
        half_vector=r"(ld|st)(u?r|p) d.*\[x",
        single_lane=r"(f(?!mov)\w+|[su]cvtf) [hsdwx]\d|[su]?mov [wx]\d+, v|mov v\S+\], [wx]"
        r"|ld1 \S+\[\d+\]|[su]div |blr? ",
        branch=r"(b|b\.\w+|[ct]bn?z) ",
        no_fall_through=r"b |ret",
    ),
}


@dataclass
class Instruction:
    address: int
    text: str
    relocated: bool = False  # It names a constant or another function.


def disassemble(objdump: str, isa: str, objects: list[str]) -> dict[str, list[Instruction]]:
    options = ["-dr", "--no-show-raw-insn", *([] if isa == "neon" else ["-Mintel"])]
    listing = subprocess.check_output([objdump, *options, *objects], text=True)
    kernels: dict[str, list[Instruction]] = {}
    code: list[Instruction] = []
    for line in listing.splitlines():
        if label := re.fullmatch(r"[0-9a-f]+ <(\w+)>:", line):
            code = kernels[label[1].removeprefix("halcast_")] = []
        elif row := re.fullmatch(r"\s*([0-9a-f]+):\s(.*)", line):
            if row[2].startswith("R_"):
                code[-1].relocated = True
            else:
                code.append(Instruction(int(row[1], 16), " ".join(row[2].split())))
    return kernels


def is_vectorised(name: str, code: list[Instruction], syntax: Syntax) -> bool:
    access = syntax.whole_vector
    if "_float16" in name:
        access += "|" + syntax.half_vector
    places = {instruction.address: at for at, instruction in enumerate(code)}

    def successors(at: int) -> Iterator[int]:
        text = code[at].text
        if re.match(syntax.single_lane, text):
            return
        if re.match(syntax.branch, text) and (target := re.search(r"([0-9a-f]+) <", text)):
            yield places[int(target[1], 16)]
        if not re.match(syntax.no_fall_through, text) and at + 1 < len(code):
            yield at + 1

    def is_in_loop(start: int) -> bool:
        seen: set[int] = set()
        pending = [start]
        while pending and start not in seen:
            new = set(successors(pending.pop())) - seen
            seen |= new
            pending += new
        return start in seen

    return any(
        not instruction.relocated and re.match(access, instruction.text) and is_in_loop(at)
        for at, instruction in enumerate(code)
    )


def problems_in(vectorised: dict[str, bool]) -> Iterator[str]:
    for name, passed in sorted(vectorised.items()):
        reasons = [why for pattern, why in EXCEPTIONS.items() if re.fullmatch(pattern, name)]
        if not passed and not reasons:
            yield f"{name} is not vectorised"
        elif passed and reasons:
            yield f"{name} is vectorised, so take it out of the exception: {reasons[0]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objdump", default="objdump")
    parser.add_argument("isa", choices=SYNTAXES)
    parser.add_argument("objects", nargs="+")
    arguments = parser.parse_args()

    kernels = disassemble(arguments.objdump, arguments.isa, arguments.objects)
    if not kernels:
        sys.exit("The objects hold no kernel.")
    syntax = SYNTAXES[arguments.isa]
    vectorised = {name: is_vectorised(name, code, syntax) for name, code in kernels.items()}
    print(f"{sum(vectorised.values())} of {len(kernels)} kernels are vectorised.")
    if problems := list(problems_in(vectorised)):
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
