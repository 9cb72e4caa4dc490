"""What nbval cannot see: that every chapter is stored in a state which it checks in full."""

import ast
import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
ESCAPE = re.compile(
    r"nbval[-_]|pytest[-_]validate|raises[-_]exception|skip-execution", flags=re.IGNORECASE
)
# pandas leaves out rows and columns with "...", and cuts long text short with it.
TRUNCATED = re.compile(r"\.\.\.</t[dh]>|^\[\d+ rows x \d+ columns\]|Length: \d+", flags=re.M)


def output_faults(output, cell):
    data = output.get("data", {})
    text = output.get("text", "") + data.get("text/plain", "") + data.get("text/html", "")
    if output.output_type == "error" or output.get("name") == "stderr":
        yield "error or warning in the output"
    if TRUNCATED.search(text):
        yield "truncated table"
    if any(kind.startswith("image/") for kind in data):
        options = cell.metadata.get("mystnb", {})
        if not options.get("image", {}).get("alt", "").strip():
            yield "figure without alt text"
        if not options.get("figure", {}).get("caption", "").strip():
            yield "figure without a caption"


def cell_faults(cell, count):
    tags = cell.metadata.get("tags", [])
    if cell.execution_count is None:
        yield "saved unexecuted"
    elif cell.execution_count != count:
        yield "not executed in order from a fresh kernel"
    if ESCAPE.search(" ".join([cell.source, *tags])):
        yield "hidden from nbval"
    if "execution" in cell.metadata:
        yield "timing recorded"
    for output in cell.outputs:
        yield from output_faults(output, cell)


def check_faults(code):
    """A machine check must assert, itself or through a name that the notebook gave to an assert."""
    asserting = ["assert"]
    for count, cell in enumerate(code, start=1):
        found = False
        for statement in ast.parse(cell.source).body:
            if not re.search(rf"\b({'|'.join(asserting)})", ast.unparse(statement)):
                continue
            match statement:
                case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                    asserting.append(rf"{name}\(")
                case ast.ImportFrom(names=aliases):
                    asserting += [rf"{alias.asname}\(" for alias in aliases if alias.asname]
                case _:
                    found = True
        if "check" in cell.metadata.get("tags", []) and not found:
            yield f"check that asserts nothing: code cell {count}"


def exercise_faults(text):
    exercises = re.findall(r"```\{exercise(?:-start)?\}.*\n(?::.*\n)*?:label: (\S+)", text)
    solved = re.findall(r"```\{solution(?:-start)?\} (\S+)\n(?::.*\n)*?:class: dropdown", text)
    if len(exercises) != len(re.findall(r"```\{exercise(?:-start)?\}", text)):
        yield "exercise without a label"
    for label in set(exercises) - set(solved):
        yield f"exercise without a folded solution: {label}"


def faults(notebook):
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return [
        f"{fault}: code cell {count}, {cell.source[:40]!r}"
        for count, cell in enumerate(code, start=1)
        for fault in cell_faults(cell, count)
    ] + [*check_faults(code), *exercise_faults(prose)]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_chapter_is_stored_ready_to_be_checked(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not (found := faults(notebook)), "\n".join(found)


def test_chapters_are_numbered_without_a_gap():
    assert NOTEBOOKS
    assert [int(path.name[:2]) for path in NOTEBOOKS] == list(range(1, len(NOTEBOOKS) + 1))


def cell(source="x = 1", *outputs, count=1, **metadata):
    return new_code_cell(source, outputs=list(outputs), execution_count=count, metadata=metadata)


def table(rows):
    return new_output("display_data", {"text/html": pd.DataFrame(rows)._repr_html_()})


PICTURE = new_output("display_data", {"image/png": ""})
EXERCISE = "```{exercise}\n:label: ex-1\nText.\n```\n"


@pytest.mark.parametrize(
    ("planted", "fault"),
    [
        (cell(count=None), "saved unexecuted"),
        (cell(count=7), "not executed in order"),
        (cell("# NBVAL_SKIP\nx = 1"), "hidden from nbval"),
        (cell("# NBVAL_IGNORE_OUTPUT\nx = 1"), "hidden from nbval"),
        (cell("# PYTEST_VALIDATE_IGNORE_OUTPUT\nx = 1"), "hidden from nbval"),
        (cell(tags=["nbval-skip"]), "hidden from nbval"),
        (cell(tags=["nbval-ignore-output"]), "hidden from nbval"),
        (cell(tags=["raises-exception"]), "hidden from nbval"),
        (cell(execution={}), "timing recorded"),
        (cell("# assert\nx == 1", tags=["check"]), "check that asserts nothing"),
        (cell("def unused():\n    assert x", tags=["check"]), "check that asserts nothing"),
        (cell("x", new_output("stream", name="stderr", text="Careful")), "error or warning"),
        (cell("x", new_output("error", ename="E", evalue="", traceback=[])), "error or warning"),
        (cell("x", table([[1]] * 100)), "truncated table"),
        (cell("x", table([[1] * 100])), "truncated table"),
        (cell("x", table([["long " * 30]])), "truncated table"),
        (cell("x", PICTURE, mystnb={"figure": {"caption": "A"}}), "figure without alt"),
        (cell("x", PICTURE, mystnb={"image": {"alt": "A"}}), "figure without a caption"),
        (new_markdown_cell("```{exercise}\nText.\n```"), "exercise without a label"),
        (new_markdown_cell(EXERCISE), "exercise without a folded solution"),
        (new_markdown_cell(EXERCISE + "```{solution-start} ex-1\n```"), "exercise without a fold"),
    ],
)
def test_a_planted_fault_is_found(planted, fault):
    [found] = faults(new_notebook(cells=[planted]))
    assert found.startswith(fault)


def test_the_sanitiser_masks_slider_pictures_and_nothing_else():
    rules = (ROOT / "tests/nbval_sanitize.cfg").read_text(encoding="utf-8")
    [pattern] = re.findall(r"^regex: (.*)$", rules, flags=re.M)
    html = '<img alt="n = 5. Mean 0.25." src="data:image/webp;base64,Ab+/9=="> 1.5e-3'
    assert re.sub(pattern, "", html) == '<img alt="n = 5. Mean 0.25." src=""> 1.5e-3'
