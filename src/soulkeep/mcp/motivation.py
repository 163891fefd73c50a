"""Goals, desires, beliefs, episodes and traits. No tool here asks for a value or a purpose."""

from typing import Literal

from soulkeep.identity.layers import Layer
from soulkeep.mcp.answers import brief
from soulkeep.mcp.session import Session
from soulkeep.service import beliefs, episodes, evolution, motivation


def register(session: Session) -> None:
    keep, soul = session.keep, session.soul

    def request(layer: Layer, text: str, setting: float | str, reason: str) -> object:
        return brief(
            motivation.request(keep, soul, layer, text, setting, reason=reason, session=session.id)
        )

    @session.tool()
    def soul_goal(
        goal: str, reason: str, status: Literal["active", "done", "dropped"] = "active"
    ) -> object:
        """Set a goal, or its status. It applies at once."""
        return request(Layer.GOAL, goal, status, reason)

    @session.tool()
    def soul_desire(desire: str, reason: str, intensity: float = 0.5) -> object:
        """Propose a desire, with an intensity from 0 to 1. A human decides."""
        return request(Layer.DESIRE, desire, intensity, reason)

    @session.tool()
    def soul_evidence(
        belief: str,
        reason: str,
        supports: bool = True,
        contradicts: tuple[str, ...] = (),
        evidence: tuple[str, ...] = (),
    ) -> object:
        """Revise a belief. Without `evidence` (the host's outcome ids or tags) a human decides."""
        answer = beliefs.submit_evidence(
            keep,
            soul,
            belief,
            supports=supports,
            contradicts=contradicts,
            reason=reason,
            evidence=evidence,
            session=session.id,
        )
        return brief(answer)

    @session.tool()
    def soul_episode(text: str) -> object:
        """Add something you did to your own story. It changes no value."""
        return {"id": episodes.record_episode(keep, soul, text, session=session.id).episode.id}

    @session.tool()
    def soul_evolve(trait: str, setting: float | str, reason: str) -> object:
        """Propose an OCEAN score from 0 to 1, or a style such as communication.warmth."""
        return brief(
            evolution.evolve(keep, soul, trait, setting, reason=reason, session=session.id)
        )

    @session.resource("soul://motivation", "application/json")
    def held() -> object:
        """The purpose, traits, values, desires, goals and beliefs."""
        return motivation.motivation(keep, soul)
