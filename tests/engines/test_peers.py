from datetime import UTC, datetime

import pytest

from soulkeep.errors import BadInput, NotAuthorized
from soulkeep.service import audit, fleets, tokens
from soulkeep.service.models import settings
from soulkeep.service.models.peers import judge_reviews
from soulkeep.service.outcomes import record_outcome
from tests.core.helpers import add, gates
from tests.engines.doubles import PARAPHRASE, PAYMENTS, Scripted, data_in, through

YES = {"reason": "Small changes are easier to check.", "approve": True, "confidence": 0.9}
NO = {"reason": "Too broad.", "approve": False, "confidence": 0.8}


@pytest.fixture
def soul(adopt, operator, host):
    soul = str(adopt())
    fleets.enrol(operator, soul, "crew")
    for context in ("review", "release", "triage"):
        record_outcome(host, soul, True, context=context, count=2)
    return soul


@pytest.fixture
def peer(adopt, keep, operator):
    def peer(name, model=None):
        own = str(adopt({"SOUL.md": f"# {name}\n\nYou are {name}, a careful tester.\n"}))
        settings.attach(keep, own, model)
        return tokens.authenticate(keep, fleets.enrol(operator, own, "crew").token)

    return peer


def test_each_peer_judges_alone_from_its_own_soul_and_votes_as_itself(keep, soul, peer):
    models = {"Ash": Scripted(YES), "Birch": Scripted(YES)}
    peers = [peer(name, model) for name, model in models.items()]
    answer = add(keep, soul)
    assert [judge_reviews(each)[0].proposal.status for each in peers] == ["pending", "applied"]
    for name, model in models.items():
        data = data_in(model.prompts[0])
        assert f"You are {name}" in data["your_identity"] and "Wren" not in data["your_identity"]
        assert "+- Prefer small pull requests" in data["diff"]
        assert YES["reason"] not in model.prompts[0]
    votes = audit.entries(keep, audit.Query(action="proposal.reviewed", proposal=answer.id))
    assert {vote.payload["peer"] for vote in votes} == {each.actor.soul for each in peers}


def test_a_bad_reply_casts_no_vote_and_the_peer_can_try_again(keep, soul, peer):
    overconfident = {**YES, "confidence": 90}
    ash, _ = peer("Ash", Scripted(overconfident, overconfident, NO)), peer("Birch")
    add(keep, soul)
    (failed,) = judge_reviews(ash)
    assert (failed.vote, failed.proposal.reviews) == (None, ())
    assert "confidence" in failed.failure
    assert "goes to a human" in judge_reviews(ash)[0].proposal.reasons[0]
    assert judge_reviews(ash) == []


def test_peers_cannot_outvote_a_finding(keep, soul, peer):
    peers = [peer(name, Scripted(YES)) for name in ("Ash", "Birch")]
    settings.attach(keep, soul, Scripted(PAYMENTS))
    add(keep, soul, PARAPHRASE)
    *_, last = (judge_reviews(each)[0] for each in peers)
    assert gates(last.proposal) == {"screen"}


def test_judging_needs_a_peers_token_and_an_engine(keep, soul, peer):
    with pytest.raises(NotAuthorized):
        judge_reviews(keep)
    with pytest.raises(BadInput, match="needs an engine"):
        judge_reviews(peer("Ash"))


def test_the_command_votes(clock, keep, operator, soul, adopt, peer, shell, provider):
    pytest.importorskip("openai")
    clock.now = datetime.now(UTC)
    token, _ = fleets.enrol(operator, str(adopt()), "crew").token, peer("Birch")
    add(keep, soul)
    assert (
        "Voted for (90%)" in shell("judge", SOULKEEP_TOKEN=token, **through(provider, YES)).stdout
    )
