"""Labels as people have them: the same fit as from clean input, or a message with the cause."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bpelib as bp

READINGS = bp.datasets.london_air().no2_max_ppb["2003":"2004"]
STATES = bp.classify(READINGS, [80, 105])
CODES = STATES.cat.codes.to_numpy()
TEXT = np.array(["low", "mid", "high"])[CODES]
GAP = CODES < 0


def evidence(states, **options):
    return bp.fit_markov(states, max_order=2, **options).log_evidence_by_order


@pytest.mark.parametrize(
    "states",
    [
        STATES.dropna(),
        STATES.sample(frac=1, random_state=1),
        STATES.to_period("D"),
        STATES.tz_localize("Europe/London"),
        STATES.tolist(),
        STATES.astype("string"),
        STATES.reset_index(drop=True),
        bp.classify(READINGS.dropna()[::-1], [80, 105]),
        bp.classify(READINGS * 1e-9, [80e-9, 105e-9]),
        np.where(GAP, np.nan, CODES),
        np.ma.array(CODES, mask=GAP),
        np.ma.array(TEXT, mask=GAP),
        pd.Series(CODES + 1, dtype="Int8").mask(GAP),
        [piece.dropna() for _, piece in STATES.groupby(GAP.cumsum()) if piece.count()],
        {"only site": STATES},
    ],
    ids=lambda states: type(states).__name__,
)
def test_every_form_gives_the_same_evidence(states):
    assert GAP.any()
    assert_allclose(evidence(states), evidence(STATES), rtol=1e-12)


@pytest.mark.parametrize(
    "form",
    [
        list,
        tuple,
        *(lambda x, dtype=dtype: x.astype(dtype) for dtype in ("u1", "i2", "u8", "f2", "f4", "O")),
        *(
            lambda x, dtype=dtype: pd.Series(x).astype(dtype)
            for dtype in ("Int64", "Float32", "category", "object")
        ),
        np.ma.array,
    ],
)
def test_every_entry_point_takes_every_type_of_number(form):
    def results(given):
        readings = np.random.default_rng(0).integers(60, size=255)
        states, by = np.digitize(readings, [20, 35]), np.arange(255) % 2
        classes = bp.classify(given(readings), given(np.array([20, 35])))
        assert classes.cat.codes.tolist() == states.tolist()
        post = bp.fit_markov(given(states), concentration=given(np.array([1, 2, 3])), by=given(by))
        ahead = post.forecast(2, history=given(states[:9]), by=given(by[:2]), order=1)
        along = post.predict(given(states), by=given(by), order=1)
        return np.concatenate([post.log_evidence_by_order, np.ravel(ahead), np.ravel(along)])

    assert_allclose(results(form), results(np.asarray), rtol=1e-12)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_classes_do_not_depend_on_the_unit(scale):
    scaled = bp.classify(READINGS * scale, [80 * scale, 105 * scale])
    assert scaled.cat.codes.tolist() == CODES.tolist()


def test_a_text_label_that_first_appears_late():
    text = ["b", "d"] * 600 + ["a", "c", "e", "b"]
    pd.testing.assert_frame_equal(*(bp.fit_markov(x).transitions() for x in (text, np.array(text))))


def test_no_transition_joins_two_sequences():
    post = bp.fit_markov([list("aaa"), list("bbb")], max_order=1, concentration=1)
    assert post.transitions(1)["count"].tolist() == [2, 0, 0, 2]
    with pytest.raises(ValueError, match="several sequences"):
        post.forecast(1)
    assert post.forecast(1, history=["b"], order=1)["b"][1] == pytest.approx(3 / 4)


def test_by_labels_pair_with_the_rows_as_they_were_given():
    shuffled = READINGS.dropna().sample(frac=1, random_state=1)
    found = evidence(bp.classify(shuffled, [80, 105]), by=shuffled.index.day_of_week >= 5)
    assert_allclose(found, evidence(STATES, by="weekend"), rtol=1e-12)
    years = [STATES["2003"], STATES["2004"]]
    by_year = evidence(years, by=[year.index.year for year in years], concentration=1)
    assert_allclose(by_year, sum(evidence(year, concentration=1) for year in years))


def test_classify_keeps_unseen_classes_and_the_readers_index():
    readings = pd.Series([0.07, None, 0.08], [7, 8, 9])
    classes = bp.classify(readings, [0.07, 0.2], strict=True)
    assert classes.cat.codes.to_dict() == {7: 0, 8: -1, 9: 1}
    post = bp.fit_markov(classes, max_order=0)
    assert post.classes.tolist() == ["<=0.07", ">0.07 to 0.2", ">0.2"]


def test_labels_that_are_not_readings():
    numbered = np.random.default_rng(1).integers(40, size=3000)
    for states in (numbered, [True, False] * 9, [10, 20, 30] * 9, ["a"] * 9, ["a"], [-1, 0, 1] * 5):
        post = bp.fit_markov(states)
        assert len(post.classes) == len(set(states))
        assert_allclose(post.forecast(3).sum(axis=1), 1)
        assert_allclose(post.transitions()["mean"].sum(), len(post.transition_matrix()))


@pytest.mark.parametrize(
    ("states", "options", "message"),
    [
        (READINGS, {}, "not yet classified.*2003-01-01.*bp.classify"),
        (READINGS.to_numpy(), {}, "not yet classified"),
        (READINGS[:9].tolist(), {}, "not yet classified"),
        ([0.07, 0.05, 0.07], {}, "not yet classified"),
        (READINGS.dropna().astype(str).tolist(), {}, "not yet classified"),
        ([0, 1, -99, 1], {}, "missing-value code: -99 at position 2"),
        (["low", "-999", "high"], {}, "missing-value code"),
        (np.array(["low", np.nan, "high"]), {}, "stands for a missing value: 'nan' at position 1"),
        (["low", "low ", "high"], {}, "written in two ways"),
        (STATES.reset_index(drop=True).dropna(), {}, "row labels jump"),
        (bp.datasets.alofi_rain().set_index("day").rain_mm[::-1], {}, "1096 to 1095"),
        (STATES.set_axis(STATES.index.astype(str)), {}, "text"),
        (pd.concat([STATES, STATES]), {}, "repeated date"),
        (STATES[::7], {}, "never has two days in a row"),
        (STATES.to_frame(), {}, "one sequence"),
        ("abab", {}, r"list\(text\)"),
        (STATES.index, {}, "dates"),
        ([], {}, "empty"),
        ([None, None], {}, "only missing"),
        ([STATES, bp.classify(READINGS, 80)], {}, "same thresholds"),
        (list("abab"), {"max_order": 4}, "5 observed days in a row"),
        (STATES, {"max_order": 101}, "at most 100"),
        (STATES, {"max_order": 1.5}, "whole"),
        (STATES, {"order_rate": 0}, "above 0"),
        (STATES, {"concentration": 0}, "above 0"),
        (STATES, {"concentration": [1, 1]}, "shape"),
        (STATES, {"concentration": {"low": 1}}, "labels"),
        (STATES, {"by": "year"}, "'season', 'month', 'weekend'"),
        (STATES, {"by": [1, 2]}, "by has 2"),
        (STATES, {"by": 3}, "one label for each day"),
        (STATES, {"by": pd.Series("a", STATES.index[5:])}, "no label.*2003-01-01"),
        (STATES.tolist(), {"by": "month"}, "need dates"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(states, options, message):
    with pytest.raises(ValueError, match=message):
        bp.fit_markov(states, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda post: post.forecast(0), "at least 1"),
        (lambda post: post.forecast(1, order=9), "max_order"),
        (lambda post: post.forecast(1, order=1, average=True), "not both"),
        (lambda post: post.forecast(1, by="a"), "without by"),
        (lambda post: post.forecast(1, history=["<80"], order=2), "2 observed"),
        (lambda post: post.predict(READINGS), "unknown label"),
        (lambda post: post.long_run(6), "limited to 512"),
        (lambda post: post.plot_transitions(6), "too many"),
    ],
)
def test_bad_requests_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(bp.fit_markov(STATES, max_order=6))
