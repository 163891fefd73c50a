"""The files that we write whole: a rule file, or OpenClaw's plugin."""

import json
from pathlib import Path

from soulkeep.hosts.setup.rules import RULE_FILES
from soulkeep.hosts.setup.wiring import Site
from soulkeep.service.installations import Standing
from soulkeep.service.keep import Keep

_PLUGIN = Path(__file__).with_name("openclaw_plugin.js")
_PLUGIN_FILES = ("index.js", "openclaw.plugin.json", "package.json")


def generated_paths(site: Site) -> list[Path]:
    if site.host in RULE_FILES:
        return [site.workspace / RULE_FILES[site.host].path]
    return [site.plugin_folder / name for name in _PLUGIN_FILES if site.host == "openclaw"]


def generated_files(keep: Keep, standing: Standing, site: Site) -> dict[Path, str]:
    if site.host in RULE_FILES:
        from soulkeep.hosts.opening import supplied_to

        texts = [supplied_to(keep, standing, site.host).text]
    else:
        texts = _plugin(site) if site.host == "openclaw" else []
    return dict(zip(generated_paths(site), texts, strict=True))


def _plugin(site: Site) -> list[str]:
    manifest = {
        "id": site.plugin_id,
        "name": "Soulkeep",
        "activation": {"onStartup": True},
        "configSchema": {"type": "object"},
    }
    package = {"name": site.plugin_id, "type": "module", "openclaw": {"extensions": ["./index.js"]}}
    dumped = (json.dumps(data, indent=2) + "\n" for data in (manifest, package))
    return [_PLUGIN.read_text(encoding="utf-8"), *dumped]
