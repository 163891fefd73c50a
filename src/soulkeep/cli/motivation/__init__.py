"""Commands for what moves a soul, and for how that may evolve."""

COMMANDS = {
    "Motivation": {
        "motivation": "motives:motivation",
        "purpose": "motives:purpose",
        "value": "motives:value",
        "desire": "motives:desire",
        "goal": "motives:goal",
        "evidence": "experience:evidence",
        "episode": "experience:episode",
        "episodes": "experience:episodes",
        "evolve": "evolution:evolve",
        "budget": "evolution:budget",
    },
}
