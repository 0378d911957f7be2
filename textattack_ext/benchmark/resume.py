"""Whether the run in a folder is the one that the settings describe."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from textattack_ext.benchmark import provenance
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.data import Table
from textattack_ext.errors import InputError
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.manifest import Manifest

logger = logging.getLogger(__name__)


def earlier_run(settings: BenchmarkSettings, table: Table, folder: RunFolder) -> Manifest | None:
    """The folder's manifest, if it has one. That of another release is of a finished run."""
    if not folder.manifest_file.exists():
        return None
    earlier = folder.manifest()
    folder.refuse_other_release(earlier)
    if not earlier.of_this_release:
        # The same command meant that release's defaults.
        if settings.attacks == BenchmarkSettings.attacks:
            settings = replace(settings, attacks=earlier.settings.attacks)
        constraints = settings.constraints or earlier.settings.gates.constraints
        settings = replace(settings, constraints=constraints)

    then = earlier.settings.model_dump(mode="json")
    now = provenance.stored_settings(settings).model_dump(mode="json")
    then, now = then | then["gates"], now | {key: now["gates"].get(key) for key in then["gates"]}
    for key, value in now.items():
        if key != "gates" and then.get(key) != value:
            raise _refusal(folder.path, f"{key} = {then.get(key)!r}")
    refuse_other_versions(earlier.digests, provenance.digests(settings, table), folder.path)
    if not earlier.of_this_release:
        logger.warning(
            "%s was finished by textattack-ext %s, so nothing is attacked. For new figures, "
            "choose another --out.",
            folder.path,
            earlier.release,
        )
    return earlier


def refuse_other_versions(then: Mapping[str, Any], now: Mapping[str, Any], out: Path) -> None:
    for name, version in now.items():
        if then.get(name, version) != version:
            raise _refusal(out, f"another version of {name}")


def _refusal(out: Path, what: str) -> InputError:
    return InputError(f"{out} holds a run with {what}. Repeat that run, or choose another --out.")
