"""The package as a user gets it, away from this checkout.

The tests marked `install` fetch dependencies from the package index, so only `make test-install`
runs them.
"""

import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    # A variable that points back at the checkout or its environment would prove nothing.
    inherited = {"PYTHONPATH", "VIRTUAL_ENV", "JUPYTER_PATH"}
    env = {name: value for name, value in os.environ.items() if name not in inherited}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, so that no earlier build can supply a file and none is left behind."""
    source = tmp_path_factory.mktemp("source")
    for name in ["bpelib", "data"]:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ["pyproject.toml", "setup.py", "README.md", "LICENSE"]:
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    run(sys.executable, "-c", build, cwd=source)
    [path] = source.glob("dist/*.whl")
    return path


def test_wheel_holds_every_module_and_the_data_with_their_credits(wheel):
    modules = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("bpelib/**/*.py")}
    data = {f"bpelib_data/{path.name}" for path in ROOT.glob("data/*.csv")}
    extras = {"bpelib/py.typed", "bpelib_data/__init__.py", "bpelib_data/README.md"}
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert shipped == modules | data | extras


def install(requirement, folder):
    """Return the Python of a new environment that holds only the requirement."""
    venv.create(folder / "env", with_pip=True, symlinks=os.name != "nt")
    python = folder / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"
    run(python, "-m", "pip", "install", "--quiet", requirement, cwd=folder)
    return python


def run_readme_example(python, folder):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    example = re.findall(r"```python\n(.*?)```", readme, flags=re.DOTALL)[0]
    where = "import bpelib, sys; assert bpelib.__file__.startswith(sys.prefix)"
    no_window = "import os; os.environ['MPLBACKEND'] = 'Agg'"
    run(python, "-c", "\n".join([no_window, example, where]), cwd=folder)


@pytest.mark.install
def test_readme_example_runs_from_a_git_url(tmp_path):
    run_readme_example(install(f"git+{ROOT.as_uri()}", tmp_path), tmp_path)


@pytest.fixture(scope="module")
def reader_python(wheel, tmp_path_factory):
    return install(f"{wheel}[notebooks]", tmp_path_factory.mktemp("reader"))


@pytest.mark.install
def test_readme_example_runs_from_the_wheel(reader_python, tmp_path):
    run_readme_example(reader_python, tmp_path)


@pytest.mark.install
@pytest.mark.parametrize("chapter", ["01", "21"])  # between them, every optional import
def test_downloaded_notebook_runs_in_an_empty_folder(reader_python, tmp_path, chapter):
    # test_site.py shows that the download button gives this very file.
    [notebook] = ROOT.glob(f"notebooks/{chapter}_*.ipynb")
    shutil.copy(notebook, tmp_path)
    run(reader_python.with_name("jupyter-execute"), notebook.name, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [notebook.name]
