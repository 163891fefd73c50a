import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulkeep.service.growth.gist import covers, gist, is_repeat


@pytest.mark.parametrize(
    "rewording",
    [
        "Commit more often.",
        "Remember to commit more frequently!",
        "I really need to commit much more often",
        "Make more frequent commits",
        "Note to self: commit regularly.",
        "Frequent commits are important.",
        "From now on, I will commit more often",
        "Don't forget to commit often",
        "**Always** commit frequently",
        "COMMIT MORE OFTEN",
    ],
)
def test_a_rewording_is_a_repeat(rewording):
    assert is_repeat("I should commit more frequently", rewording)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Commit more often", "Commit less often"),
        ("Commit often", "Don't commit often"),
        ("Prefer tabs to spaces", "Prefer spaces to tabs"),
        ("Keep PRs under 400 lines", "Keep PRs under 200 lines"),
        ("Run tests before merging", "Run tests after merging"),
        ("Run make test", "Run test"),
        ("Never ask", "Don't always ask"),
        ("Ask when I am away", "Ask when you are away"),
        ("Use plan A first", "Use plan first"),
        ("Delete branches", "Delete branches only when asked"),
        ("Write C", "Write C++"),
        ("先测试再部署", "先部署再测试"),
        ("...", "!!!"),
    ],
)
def test_a_different_directive_is_neither_a_repeat_nor_covered(one, other):
    assert not is_repeat(one, other)
    if "make" not in one and "plan" not in one:
        assert not covers(one, other) and not covers(other, one)


def test_the_fuller_wording_covers_the_shorter():
    assert covers("Commit your work often", "I should commit more frequently")
    assert not covers("I should commit more frequently", "Commit your work often")


@given(st.text(max_size=80))
def test_any_text_with_a_gist_repeats_and_covers_itself(text):
    assert is_repeat(text, text) == covers(text, text) == bool(gist(text))
