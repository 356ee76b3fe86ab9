"""The check of the kernels' disassembly tells vector loops from scalar and scalarised ones."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="assembles x86")

CHECK = Path(__file__).parents[2] / "tools" / "check_vectorised.py"
LOAD = "vmovups ymm0, [rdi]"
FMA = "vfmadd213ps ymm0, ymm1, ymm2"
SCALAR_FMA = "vfmadd213ss xmm0, xmm1, xmm2"


def check(tmp_path, name, body):
    source = f".intel_syntax noprefix\nhalcast_{name}:\n1: {body}; dec rsi; jnz 1b; ret\n"
    path = tmp_path / "kernel.o"
    subprocess.run(["as", "-o", path], input=source, text=True, check=True)
    return subprocess.run([sys.executable, CHECK, "avx2", path], capture_output=True, text=True)


@pytest.mark.parametrize("body", [f"{LOAD}; {FMA}", f"{LOAD}; jz 2f; call sinf; 2: {FMA}"])
def test_a_vector_loop_passes(tmp_path, body):
    assert check(tmp_path, "avx2_sin_float32_0", body).returncode == 0


@pytest.mark.parametrize(
    "body",
    [
        f"vmovss xmm0, [rdi]; {SCALAR_FMA}",
        f"{LOAD}; {FMA}; {SCALAR_FMA}",
        f"{LOAD}; call sinf",
        f"{LOAD}; vpextrd eax, xmm0, 1",
        "vmovups xmm0, [rdi]",
        "vmovups ymm0, [rsp]",
        f"{LOAD}; {FMA}; ret",
    ],
)
def test_any_other_fails(tmp_path, body):
    result = check(tmp_path, "avx2_sin_float32_0", body)
    assert (result.returncode, result.stderr) == (1, "avx2_sin_float32_0 is not vectorised\n")


def test_an_exception_holds_only_while_it_is_needed(tmp_path):
    assert check(tmp_path, "avx2_copy_any_uint8_0", "mov al, [rdi]").returncode == 0
    assert "take it out" in check(tmp_path, "avx2_copy_any_uint8_0", LOAD).stderr
