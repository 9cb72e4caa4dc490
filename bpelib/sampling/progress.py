"""A progress bar for long runs, shown only to someone who is watching, and then removed."""

import sys
import time
from typing import Any

_PATIENCE = 1.0  # seconds before the bar appears
_REFRESH = 0.2


class Progress:
    """A context manager; ``report(done, total)`` redraws the bar under the current ``label``."""

    def __init__(self) -> None:
        self.label = ""
        self._due = time.monotonic() + _PATIENCE
        self._shown = False
        self._output: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: object) -> None:
        if self._shown:
            self._show("")

    def report(self, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        from tqdm import tqdm

        self._due, self._shown = time.monotonic() + _REFRESH, True
        self._show(tqdm.format_meter(done, total, 0, 60, self.label, bar_format="{l_bar}{bar}|"))

    def _show(self, line: str) -> None:
        if _in_live_notebook():
            from IPython.display import display

            # Text printed to a notebook is saved with it, but a display can be emptied again.
            self._output = self._output or display({}, raw=True, display_id=True)
            self._output.update({"text/plain": line} if line else {}, raw=True)
        elif sys.stderr is not None and sys.stderr.isatty():
            print(f"\r{line:60}\r", end="", file=sys.stderr, flush=True)


def _in_live_notebook() -> bool:
    """Tell a person's notebook from a batch run: only the first can be asked for input."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    request = getattr(shell, "parent_header", None) or {}
    return bool(request.get("content", {}).get("allow_stdin"))
