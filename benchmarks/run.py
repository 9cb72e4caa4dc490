"""Install the peers in .venv-bench, then time bpelib beside them there. `make bench` runs this."""

import argparse
import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = HERE.parent / ".venv-bench"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="targets|wide", default=["targets", "wide"])
    # The JAX that Python 3.11 gets is much slower, which would flatter bpelib.
    parser.add_argument("--python", default=">=3.12", help="the interpreter for a new environment")
    options = parser.parse_args()
    uv = os.environ.get("UV") or shutil.which("uv") or HERE.parent / ".tools/bin/uv"
    python = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([uv, "venv", "--python", options.python, ENVIRONMENT], check=True)
    # bpelib is installed afresh and compiled like its peers, or its imports would be slower.
    packages = [HERE.parent, "--requirement", HERE / "requirements.txt", "--compile-bytecode"]
    packages += ["--reinstall-package", "bpelib"]
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, *packages], check=True)
    for suite in options.suites:
        subprocess.run([python, HERE / f"{suite}.py"], check=True)


if __name__ == "__main__":
    main()
