"""Executes the chapters, several at a time, each in an empty folder.

As a Sphinx extension it hands the build freshly executed notebooks and leaves the files alone;
BOOK_STORED_OUTPUTS=1 uses the stored outputs instead. As a script it rewrites the given notebooks,
or all of them, in place.
"""

import os
import sys
import time
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from sphinx.errors import ExtensionError
from traitlets.config import Config

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
CHECK_PROMPTS = {"code_prompt_show": "Machine check", "code_prompt_hide": "Machine check"}
CELL_TIMEOUT_SECONDS = 600

_running: dict[str, Future] = {}


def execute(path: Path) -> nbformat.NotebookNode:
    """Return the notebook with new outputs, and with its metadata as they were."""
    notebook = nbformat.read(path, as_version=4)
    metadata, start = notebook.metadata.copy(), time.perf_counter()
    with TemporaryDirectory() as folder, TemporaryDirectory() as sockets:
        # Local sockets, where they exist, spare parallel kernels a race for TCP ports.
        transport = {} if os.name == "nt" else {"transport": "ipc", "ip": f"{sockets}/kernel"}
        NotebookClient(
            notebook,
            timeout=CELL_TIMEOUT_SECONDS,
            record_timing=False,
            coalesce_streams=True,
            resources={"metadata": {"path": folder}},
            config=Config(KernelManager=transport),
        ).execute(env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    notebook.metadata = metadata  # or the Python version would show up in every diff
    print(f"executed {path.name} in {time.perf_counter() - start:.0f} s", flush=True)
    return notebook


@cache
def _pool() -> ProcessPoolExecutor:
    # On a new machine this builds the font cache, which a kernel would announce on stderr.
    import matplotlib.font_manager  # noqa: F401

    return ProcessPoolExecutor(min(os.cpu_count() or 1, 8), get_context("spawn"))


def _result(name: object, future: Future) -> nbformat.NotebookNode:
    try:
        return future.result()
    except (Exception, KeyboardInterrupt) as error:
        _pool().shutdown(cancel_futures=True)
        raise ExtensionError(f"{name} did not finish.\n{error}") from None


def _start_chapters(app, env, docnames):
    if os.environ.get("BOOK_STORED_OUTPUTS") == "1":
        return
    chapters = sorted(name for name in env.found_docs if name.startswith("notebooks/"))
    docnames[:] = sorted({*docnames, *chapters})  # unchanged ones too: the library may differ
    _running.update({name: _pool().submit(execute, Path(env.doc2path(name))) for name in chapters})


def _read_chapter(app, docname, source):
    if not docname.startswith("notebooks/"):
        return
    if docname in _running:
        notebook = _result(docname, _running.pop(docname))
    else:
        notebook = nbformat.reads(source[0], as_version=4)
    notebook.metadata.setdefault("language_info", {"name": "python", "pygments_lexer": "ipython3"})
    for cell in notebook.cells:
        if "check" in cell.metadata.get("tags", []):
            cell.metadata["mystnb"] = CHECK_PROMPTS | cell.metadata.get("mystnb", {})
    source[0] = nbformat.writes(notebook)


def setup(app):
    app.connect("env-before-read-docs", _start_chapters)
    app.connect("source-read", _read_chapter)


def refresh(paths: list[Path]) -> None:
    """Execute the notebooks in place. One that fails is left as it was."""
    futures = {path: _pool().submit(execute, path) for path in paths}
    for path, future in futures.items():
        nbformat.write(_result(path, future), path)


if __name__ == "__main__":
    try:
        refresh([Path(name) for name in sys.argv[1:]] or sorted(NOTEBOOKS.glob("*.ipynb")))
    except ExtensionError as failure:
        sys.exit(str(failure))
