"""Which tests run on which store. `pytest --postgres` runs every one that can on PostgreSQL."""

ON_BOTH = ("tests/stores/test_contract.py",)

# These open SQLite's own files.
SQLITE_ONLY = ()


def stores_for(metafunc):
    name = metafunc.definition.nodeid
    if not {"keep", "shell"} & set(metafunc.fixturenames) or name.startswith(SQLITE_ONLY):
        return ["sqlite"]
    if metafunc.config.getoption("postgres"):
        return ["postgres"]
    return ["sqlite", "postgres"] if name.startswith(ON_BOTH) else ["sqlite"]
