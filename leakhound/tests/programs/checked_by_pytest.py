"""Tests of the shop, as a team would write them."""

import os
import urllib.request
import uuid

import pytest


@pytest.fixture(scope="module")
def visitor():
    print("a new visitor", file=open("visitors", "a"))  # noqa: SIM115
    return urllib.request.build_opener(urllib.request.HTTPCookieProcessor())


@pytest.fixture
def word():
    return uuid.uuid4().hex


@pytest.mark.leakcheck(rounds=300)
def test_search(visitor, word):
    assert word in visitor.open(f"{os.environ['SHOP']}/search?q={word}").read().decode()


@pytest.mark.leakcheck
def test_about(visitor):
    assert visitor.open(f"{os.environ['SHOP']}/about").status == 200


@pytest.mark.leakcheck
def test_that_fails_in_its_third_round(request):
    request.module.rounds = getattr(request.module, "rounds", 0) + 1
    assert request.module.rounds < 3, "worn out"


def test_without_the_mark():
    assert not os.path.exists("ran")
    open("ran", "w").close()
