import csv

import pytest

from soulkeep.service import adoption, approvals, audit, rollbacks
from soulkeep.service.survey import survey
from tests.core.helpers import add
from tests.support import SHARED_DATA, needs_shared_data, write_files

SOULS = SHARED_DATA / "souls"
SAVED_AS = {
    "as found": lambda data: data,
    "CRLF": lambda data: data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"),
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
}

pytestmark = needs_shared_data


def real_souls():
    with (SOULS / "SOURCES.tsv").open(encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t")
        return [SOULS / row["file"] for row in rows if row["is_soul"] == "1"]


@pytest.mark.parametrize("style", SAVED_AS)
def test_every_real_soul_is_adopted_changed_and_rolled_back(keep, operator, tmp_path, style):
    sources = real_souls()
    assert len(sources) == 87
    for number, source in enumerate(sources):
        original = SAVED_AS[style](source.read_bytes())
        root = write_files(tmp_path / str(number), {"SOUL.md": original})
        adopted = adoption.adopt(operator, survey(root))
        assert (adopted.findings, (root / "SOUL.md").read_bytes()) == ([], original), source

        answer = add(keep, adopted.id, "Summarise a long thread before replying to it")
        assert (answer.status, answer.layer) == ("pending", "behavior"), source
        assert {finding.gate for finding in answer.findings} == {"evidence", "peers"}, source
        assert approvals.approve(operator, answer.id).status == "applied"

        changed = (root / "SOUL.md").read_bytes()
        end = b"\r\n" if b"\r\n" in original else b"\n"
        remaining = iter(changed.split(end))
        assert all(line in remaining for line in original.split(end)), source
        assert 1 <= changed.count(end) - original.count(end) <= 4, source
        assert changed.count(b"\n") == changed.count(end), source

        rollbacks.roll_back_to(operator, adopted.id, 1)
        assert (root / "SOUL.md").read_bytes() == original, source
    assert audit.verify(keep).ok


def test_real_contracts_do_not_block_an_ordinary_addition(keep, adopt):
    contracts = list(SOULS.rglob("CONTRACT.toml"))
    assert contracts
    for contract in contracts:
        files = {
            path.name: path.read_bytes() for path in contract.parent.iterdir() if path.is_file()
        }
        assert add(keep, str(adopt(files, preset="swarm"))).status == "applied", contract
