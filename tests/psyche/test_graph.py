from datetime import UTC, datetime

import pytest

from soulkeep.errors import BadInput
from soulkeep.memory.knowledge.entities import Entity
from soulkeep.memory.knowledge.graph import Edge, KnowledgeGraph


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


GRAPH = KnowledgeGraph(
    [Entity("Ana", "person"), Entity("Island")],
    [
        Edge("Ana", "works at", "Northwind", year(2020), year(2024)),
        Edge("Ana", "works at", "Contoso", year(2024)),
        Edge("Ben", "works at", "contoso", year(2021)),
        Edge("Ben", "lives in", "Oslo", year(2021)),
    ],
)


def test_traversal_is_breadth_first_and_bounded():
    visits = [(visit.entity.name, visit.depth) for visit in GRAPH.traverse("ana", max_depth=2)]
    assert visits == [("Ana", 0), ("contoso", 1), ("Ben", 2)]
    assert GRAPH.traverse("Nobody") == []


def test_shortest_path():
    assert GRAPH.shortest_path("Ana", "Oslo") == ["Ana", "contoso", "Ben", "Oslo"]
    assert GRAPH.shortest_path("Ana", "Ana") == ["Ana"]
    assert GRAPH.shortest_path("Ana", "Island") is None


def test_an_ended_edge_is_walked_only_in_its_own_time():
    assert GRAPH.shortest_path("Ana", "Northwind") is None
    assert [edge.target for edge in GRAPH.as_of(year(2022)).neighborhood("Ana").edges] == [
        "Northwind"
    ]


def test_a_subgraph_has_only_the_edges_among_its_entities():
    assert [edge.target for edge in GRAPH.subgraph(["Ana", "Ben", "Oslo"]).edges] == ["Oslo"]


def test_each_level_of_context_adds_to_the_last():
    brief, overview, full = (GRAPH.progressive_context("Ana", level) for level in range(3))
    assert brief == "Ana (person), relations: 1"
    assert overview == f"{brief}\n- Ana —works at→ Contoso (since 2024-01-01)"
    assert full.removeprefix(overview).splitlines()[1:] == [
        "- formerly: Ana —works at→ Northwind (2020-01-01 to 2024-01-01)",
        "- nearby: Ben —works at→ contoso",
    ]
    with pytest.raises(BadInput, match="0, 1 or 2"):
        GRAPH.progressive_context("Ana", 3)
