def test_remember_recall_supersede_and_forget(shell, mind):
    old = shell.json("remember", "Wren", "-", stdin="\ufeffStaging is rebuilt\r\non Mondays\r\n")
    assert (old["content"], old["origin"]) == ("Staging is rebuilt\non Mondays", "agent")
    new = shell.json("supersede", "Wren", old["id"], "Staging is rebuilt on \x1b[2JFridays")
    assert [hit["id"] for hit in shell.json("recall", "Wren", "staging")] == [new["id"]]
    shown = shell("recall", "Wren", "staging", "--history", "--trace").stdout
    assert f"superseded by {new['id']}" in shown
    assert "activation" in shown and "\x1b" not in shown
    assert len(shell.json("forget", "Wren", "staging")["would_erase"]) == len(mind.texts()) == 2
    assert shell.json("forget", "Wren", "--id", old["id"])["ids"] == [old["id"]]
    assert shell.json("forget", "Wren", "staging", "--yes")["ids"] == [new["id"]]
    assert "no memory" in shell("forget", "Wren", "--id", new["id"], status=2).stderr


def test_recall_shows_private_and_users_memories_only_when_asked(shell, mind):
    mind.remember("tea for all")
    mind.remember("tea for ana", user="ana")
    mind.remember("tea in secret", visibility="private")
    views = [[], ["--user", "ana"], ["--all"]]
    assert [len(shell.json("recall", "Wren", "tea", *view)) for view in views] == [1, 2, 3]


def test_offline_recall_works_and_says_so(shell, new_mind, tmp_path):
    new_mind(None)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    shell("remember", "Wren", "The boiler is serviced in May", **offline)
    done = shell("recall", "Wren", "boiler", **offline)
    assert "serviced in May" in done.stdout
    assert "no model" in done.stderr


def test_changing_a_claimed_souls_embedder_needs_its_operator(shell, adopt):
    root = adopt()
    shell("embedder", root, "hash", status=1)
    assert shell.json("embedder", root, "hash:8", operator=True)["dimensions"] == 8
