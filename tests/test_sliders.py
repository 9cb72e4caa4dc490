"""The slider's markup. test_site.py moves real sliders in a browser."""

import base64
import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

import bpelib as bp


def swatch(colour):
    return plt.figure(figsize=(0.4, 0.2), facecolor=colour)


def blank(value):
    return swatch("white")


def parse(slider):
    return BeautifulSoup(slider._repr_html_(), "html.parser")


def test_each_value_gets_its_own_picture_and_alt_text_and_only_the_first_shows():
    colours = {"red": [255, 0, 0], "blue": [0, 0, 255], "black": [0, 0, 0]}
    frames = parse(bp.plots.slider(swatch, colours, label="ink", alt="All {}.".format))("img")
    for frame, (name, rgb) in zip(frames, colours.items(), strict=True):
        picture = plt.imread(io.BytesIO(base64.b64decode(frame["src"].split(",")[1])), "webp")
        assert (picture[..., :3] == rgb).all()
        assert frame["alt"] == f"ink = {name}. All {name}."
    assert ["display:none" in frame["style"] for frame in frames] == [False, True, True]


def test_output_is_repeatable_and_leaves_no_figure_open():
    before = plt.get_fignums()
    values = [np.int64(1_000_000), np.float64(0.1) * 3, 2.0]
    first, second = (bp.plots.slider(blank, values, label="n", alt="Blank.") for _ in range(2))
    assert first.html == second.html
    assert repr(first) == "Slider over n: 1,000,000, 0.3, 2"
    assert plt.get_fignums() == before


@settings(max_examples=10)
@given(st.lists(st.sampled_from(["<i>", "</label>", '"', "'", "&amp;", "$", "ψ"]), min_size=1))
def test_text_stays_text(pieces):
    text = "".join(pieces)
    page = parse(bp.plots.slider(blank, [text, "b"], label=text, alt=text))
    tags = ["div", "img", "img", "label", "input", "span", "b", "noscript", "small"]
    assert [tag.name for tag in page()] == tags
    assert page.span.text == f"{text} = {text}"
    assert page.img["alt"] == f"{text} = {text}. {text}"
    assert page.input["aria-label"] == page.input["aria-valuetext"] == text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values": [1]}, "2 to 50 values, not 1"),
        ({"values": range(1000)}, "2 to 50 values, not 1,000"),
        ({"label": " "}, "label must be some text"),
        ({"alt": None}, "alt must be some text"),
        ({"draw": lambda value: None}, "return a matplotlib Figure, not NoneType"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        bp.plots.slider(**{"draw": blank, "values": [1, 2], "label": "n", "alt": "A."} | change)
