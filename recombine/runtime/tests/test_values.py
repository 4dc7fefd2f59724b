import json
import re

import pytest
from leakhound_runtime.values import Values, shaped_like


@pytest.mark.parametrize(
    ("original", "shape"),
    [
        ("teapot", r"t[a-z]{5}"),
        ("12 Mill Lane", r"12 Mil[a-z] [A-Z][a-z]{3}"),
        ("6085551023", r"60855\d{5}"),
        ("reader@example.com", r"r[a-z]{5}@example\.com"),
        ("ann@corp.net", r"ann\+[a-z]{5}@corp\.net"),
    ],
)
def test_new_values_keep_the_shape_and_do_not_repeat(original, shape):
    values = {shaped_like(original, serial) for serial in range(10**9, 10**9 + 2000)}
    assert len(values) == 2000
    assert all(re.fullmatch(shape, value) for value in values)


def test_a_pool_of_format_1_cycles_and_its_values_stay_text(tmp_path):
    pool = tmp_path / "leakhound_pool.json"
    pool.write_text(json.dumps({"format_version": 1, "values": {"q": ["\\1 {x}", None]}}))
    values = Values({"q": "tea"}, pool)
    typed = []
    for number in (1, 2, 3):
        values.start_round(number, {})
        typed.append(values.vary("tea, teapot", "q"))
    assert typed == ["\\1 {x}, teapot", "tea, teapot", "\\1 {x}, teapot"]


def test_a_given_value_wins():
    values = Values({"q": "tea"})
    values.start_round(1, {"q": "coffee"})
    assert values.vary("tea", "q") == "coffee"
