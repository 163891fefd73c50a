"""Which tests run on which store. `pytest --postgres` runs every one that can on PostgreSQL."""

ON_BOTH = (
    "tests/stores/test_contract.py",
    "tests/stores/test_copies.py::test_a_backup_restores_into_either",
    "tests/stores/test_copies.py::test_a_backup_among_writers",
    "tests/stores/test_copies.py::test_nothing_is_overwritten",
    "tests/stores/test_rotation.py::test_history_and_checkpoints",
    "tests/stores/test_webhooks.py::test_the_three_kinds",
    "tests/stores/test_webhooks.py::test_of_several_servers",
)

# These open SQLite's own files.
SQLITE_ONLY = ()


def stores_for(metafunc):
    name = metafunc.definition.nodeid
    if not {"keep", "shell"} & set(metafunc.fixturenames) or name.startswith(SQLITE_ONLY):
        return ["sqlite"]
    if metafunc.config.getoption("postgres"):
        return ["postgres"]
    return ["sqlite", "postgres"] if name.startswith(ON_BOTH) else ["sqlite"]
