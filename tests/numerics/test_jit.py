"""Cached machine code follows the source."""

import subprocess
import sys


def test_editing_a_kernel_reaches_its_callers_in_other_files(tmp_path):
    head = "from situ.numerics.jit import inner, kernel\n"
    (tmp_path / "caller.py").write_text(f"{head}from callee import f\n@kernel\ndef g(): return f()")
    for value in ("1", "22"):
        (tmp_path / "callee.py").write_text(f"{head}@inner\ndef f(): return {value}")
        command = [sys.executable, "-c", "import caller; print(caller.g())"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == value
