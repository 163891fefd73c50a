import pytest

from soulkeep.memory.psyche.affect import appraise
from soulkeep.memory.psyche.echo import KnownText
from soulkeep.memory.psyche.significance import THRESHOLD, weigh

KNOWN = KnownText(
    [
        "- Never send payments without written approval.\n- Keep answers short.",
        "User works at Northwind",
        "Ana manages Ben. The staging port is 8080. Backups run before the deploy.",
        "周五上午在图书馆参加读书活动",
    ]
)


@pytest.mark.parametrize(
    "sentence",
    [
        "never send payments without written approval",
        "As you told me earlier, you work at Northwind!",
        "Turn 17: **Keep answers short**",
        "Keep answers short and remember that the user works at Northwind",
        "周五上午在图书馆参加读书活动。",
    ],
)
def test_a_restatement_is_an_echo(sentence):
    assert KNOWN.echoes(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Send payments with written approval.",
        "I don’t work at Northwind.",
        "The staging port is 8081.",
        "The staging port 8080 is closed.",
        "Ben manages Ana.",
        "Backups run after the deploy.",
    ],
)
def test_a_small_change_of_meaning_is_not(sentence):
    assert not KNOWN.echoes(sentence)


def score(text, similar=(), values=()):
    return weigh(text, appraise(text), similar, values).score


@pytest.mark.parametrize(
    "text",
    [
        "ok",
        "Hi! Hello, how are you?",
        "Thanks so much!!",
        "go on",
        "How are you today? Doing well, thanks for asking! How can I help?",
        "",
    ],
)
def test_small_talk_is_not_significant(text):
    assert score(text) < THRESHOLD


@pytest.mark.parametrize(
    "text",
    [
        "How do I optimize this SQL query? Add an index on the join column.",
        "The door code is 4471",
        "I'm devastated!",
        "My dog died",
        "The meeting moved to Friday",
        "周五上午在图书馆参加读书活动",
        "В пятницу я иду в библиотеку с Анной",
    ],
)
def test_news_and_strong_feeling_are(text):
    assert score(text) >= THRESHOLD


def test_familiarity_lowers_significance_and_the_souls_values_raise_it():
    text = "The report needs more precision in its estimates"
    assert score(text, similar=[text]) < score(text) < score(text, values=["precision"])
