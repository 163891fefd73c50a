"""The part of a hook call that needs the store. It acts with the host's credential."""

from typing import TYPE_CHECKING

from soulkeep.errors import BadInput
from soulkeep.governance.actors import AGENT, HOST
from soulkeep.hosts import wording
from soulkeep.hosts.events import Phase
from soulkeep.hosts.place import Snapshot
from soulkeep.hosts.setup.generated import generated_paths
from soulkeep.hosts.setup.sites import recorded_sites
from soulkeep.hosts.setup.upkeep import repair_folder
from soulkeep.hosts.setup.wiring import config_files
from soulkeep.hosts.writes.calls import Write
from soulkeep.hosts.writes.paths import shown
from soulkeep.hosts.writes.targets import Kind, Target
from soulkeep.identity.text import MAX_NAME_CHARACTERS, lines_of, plain, sha256
from soulkeep.service import guard, installations
from soulkeep.service.installations import Standing
from soulkeep.service.keep import Keep
from soulkeep.service.reconcile import Action
from soulkeep.workspace.disk import look

if TYPE_CHECKING:
    from soulkeep.hosts.visit import Visit


class Desk:
    def __init__(self, visit: "Visit", keep: Keep) -> None:
        self._visit, self._session, self._event = visit, visit.session, visit.event
        self._root = visit.place.root
        self._keep = keep.acting_as(HOST)
        self._standing = self._ask()

    def open_turn(self) -> None:
        """Pull, and give the model its identity at the start and whenever that has changed."""
        visit, starts = self._visit, self._event.phase is Phase.START
        if starts and not self._standing.governed:
            self._settle_in()
        if not self._standing.governed:
            return
        if starts:
            self._session.sweep()
        # A workspace that cannot be repaired must not cost the agent its identity.
        with visit.failing_open():
            self.inspect(deep=starts, everything=starts and not self._session.identity)
        if self._event.prompt or not starts:  # a start without a prompt can fall inside a turn
            self._session.end_turn()
            self._session.prompt = self._event.prompt if self._remembers_turns() else ""
        files = self._standing.files
        core = sha256(repr(sorted(f for f in files.items() if f[0] not in self._standing.notes)))
        is_due = starts or core != self._session.identity
        if is_due and self._event.name in visit.dialect.TAKES_CONTEXT:
            self._introduce()
            self._session.identity, self._session.read = core, dict(files)

    def close_turn(self) -> None:
        """Check the disk, record the turn's one outcome, and offer the turn to memory."""
        event, session = self._event, self._session
        failed = event.failed or session.failing
        prompt, reply = event.prompt or session.prompt, event.reply or session.reply
        session.end_turn()
        if not self._standing.governed:
            return
        with self._visit.failing_open():
            self.inspect(deep=True)
        if not event.neutral:
            self._record_outcome(success=not failed)
        if prompt and reply and self._remembers_turns():
            self._remember(prompt, reply)

    def inspect(self, *, deep: bool, everything: bool = False) -> list[str]:
        """Check the disk, report what is new, and return the notes that were pushed."""
        if not self._standing.governed:
            return []
        visit, earlier = self._visit, self._visit.snapshot.stamps or {}
        # Taken first, so that a write which races with the check is found by the next one.
        stamps = visit.place.stamps(self._snapshot())
        edits = guard.check(self._keep, str(self._root), deep=deep).changes
        self._standing = self._ask()
        edits += repair_folder(self._keep, self._standing)
        for edit in edits:
            is_new = everything or stamps.get(edit.file) != earlier.get(edit.file)
            if edit.action is Action.RESTORED or (edit.action is Action.KEPT and is_new):
                visit.report(wording.outside_edit(edit))
        visit.snapshot = self._snapshot()._replace(stamps=stamps)
        visit.place.save(visit.snapshot)
        return [edit.file for edit in edits if edit.action is Action.VERSIONED]

    def intercept(self, target: Target, writes: list[Write], is_own: bool) -> str:
        """File the writes, and say why they must not run. Empty if they may."""
        standing = self._standing
        if not standing.governed or (standing.paused and target.kind is not Kind.MACHINERY):
            return ""
        if target.kind is Kind.MACHINERY:
            denial = wording.machinery(target.name, target.harm)
        elif not is_own:
            denial = wording.another_souls(target.name, standing.name)
        else:
            try:
                return self._propose(target, writes)
            except BadInput as error:
                denial = wording.not_filed(target.name, str(error), standing.soul)
        installations.record_denied_write(self._keep, standing.soul, target.name)
        return denial

    def _propose(self, target: Target, writes: list[Write]) -> str:
        from soulkeep.service.proposals import propose

        seen = look(self._root, target.name)
        text = current = plain(seen.text or "")
        for write in writes:
            text = write.result(text)
        base = self._stale_base(target.name, current, text) if writes[0].whole else None
        if target.kind is Kind.NOTES and base is None:
            return ""
        if base is None and self._text(seen.mark) is not None:
            base = seen.mark
        answer = propose(
            self._keep.acting_as(AGENT),
            str(self._root),
            file=target.name,
            text=text,
            base=base,
            reason=f"The agent tried to write {target.name} in {self._visit.host}",
            session=self._session_name,
        )
        return wording.filed(target.name, answer)

    def _stale_base(self, name: str, current: str, new: str) -> str | None:
        """The text that the agent last read, if its write shows no sign of the changes since."""
        base = self._session.read.get(name)
        if base is None or (read := self._text(base)) is None:
            return None
        old, now, written = (set(lines_of(text)) for text in (read, current, new))
        has_caught_up = now - old <= written and written.isdisjoint(old - now)
        return None if has_caught_up else base

    def _text(self, digest: str) -> str | None:
        return installations.find_text(self._keep, self._standing.soul, digest)

    def _settle_in(self) -> None:
        """An empty folder gets the identity back. One with other work in it is not taken over."""
        if self._root.is_dir() and any(p.name[0] != "." for p in self._root.iterdir()):
            name = self._standing.name
            self._visit.notices.append(f"Soulkeep does not govern {self._root} for {name}.")
        else:
            guard.sync(self._keep, self._standing.soul, self._root)
            self._standing = self._ask()

    def _introduce(self) -> None:
        from soulkeep.hosts.opening import opening

        visit = self._visit
        opened = opening(self._keep, self._standing.soul, visit.host, reserved=len(visit.news) + 2)
        visit.identity = opened.text
        if opened.warning:
            visit.notices.append(opened.warning)

    def _record_outcome(self, *, success: bool) -> None:
        from soulkeep.service.outcomes import record_outcome

        session = self._session_name
        recorded = record_outcome(
            self._keep, self._standing.soul, success, context=session, session=session
        )
        for regression in recorded.regressions:
            self._visit.report(f"Soulkeep: {regression}")

    def _remembers_turns(self) -> bool:
        return False

    def _remember(self, prompt: str, reply: str) -> None:
        raise NotImplementedError

    @property
    def _session_name(self) -> str:
        name = f"{self._visit.host} {self._event.session}"[:MAX_NAME_CHARACTERS]
        return "".join(filter(str.isprintable, name))

    def _ask(self) -> Standing:
        return installations.standing(self._keep, self._visit.place.soul, self._root)

    def _snapshot(self) -> Snapshot:
        sites = recorded_sites(self._keep, self._standing).values()
        watched = [config.path for site in sites for config in config_files(site)]
        watched += [path for site in sites for path in generated_paths(site)]
        return Snapshot(
            files=tuple(self._standing.files),
            notes=tuple(self._standing.notes),
            hosts={site.host: str(site.user_settings) for site in sites},
            watched=tuple(shown(path, self._root) for path in watched),
        )
