from leakhound_runtime.values import Values

LETTERS = list("abcdefghijklmnopqrstuvwxyz")


def values_of(seed="1", **entry):
    return Values([{"name": "q", "original": "tea", "shape": None, "pool": None, **entry}], seed)


def typed(values, turns, text="tea"):
    texts = []
    for turn in range(turns):
        values.choose(turn, {})
        texts.append(values.vary(text, "q"))
    return texts


def test_generated_values_use_up_their_shape_before_they_repeat_and_follow_the_seed():
    shape = [["t"], LETTERS, LETTERS]
    texts = typed(values_of(shape=shape), 26 * 26)
    assert len(set(texts)) == 26 * 26
    assert texts == typed(values_of(shape=shape), 26 * 26)
    assert texts != typed(values_of("2", shape=shape), 26 * 26)


def test_a_pool_cycles_and_its_values_stay_text():
    texts = typed(values_of(pool=["\\1 {x}", None]), 3, "tea, teapot")
    assert texts == ["\\1 {x}, teapot", "tea, teapot", "\\1 {x}, teapot"]


def test_a_given_value_wins_is_put_in_once_and_is_encoded_in_an_address():
    values = values_of(pool=["coffee"])
    values.choose(0, {"q": "tea & cake"})
    assert values.vary(values.vary("tea", "q"), "q") == "tea & cake"
    assert values.vary_address("http://tea/?q=tea", "q") == "http://tea/?q=tea%20%26%20cake"
