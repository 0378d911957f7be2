"""A blind sheet of a run's successes, for people to grade."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from textattack_ext.analysis.candidates import FEWEST_REPRESENTATIVES, TextModel, representatives
from textattack_ext.errors import InputError, require_count
from textattack_ext.report.exporting import headings, refuse_to_overwrite, write_csv
from textattack_ext.results.folder import RunFolder, replacing
from textattack_ext.results.records import Record, StoredText, fields_of, pair_id, successes_of

ID, GRADE = "id", "grade"


def write_sheet(
    folder: str | Path, out: str | Path, *, seed: int = 0, overwrite: bool = False
) -> int:
    """Write a run's successes beside their originals as a shuffled CSV, and return their number."""
    require_count("--seed", seed, minimum=0)
    run, out = RunFolder(folder), Path(out).expanduser()
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise InputError(f"--out must name a .csv file, not {out}.")
    refuse_to_overwrite(out, overwrite)
    manifest, records = run.manifest(), successful_records(run)
    pairs = {
        pair_id(record, text): [*fields_of(record.original).values(), *fields_of(text).values()]
        for record, text in _to_grade(records, manifest.settings.gates.similarity_model, seed)
    }
    rows = [[key, *pairs[key], ""] for key in sorted(pairs)]
    random.Random(seed).shuffle(rows)
    texts = [*headings("original", manifest.columns), *headings("rewrite", manifest.columns)]
    with replacing(out) as temporary:
        # Without the byte order mark Excel garbles accents, and people grade another text.
        write_csv(temporary, [ID, *texts, GRADE], rows, encoding="utf-8-sig")
    return len(rows)


def successful_records(run: RunFolder) -> list[Record]:
    records = [record for record in run.records() if record.succeeded]
    if not records:
        raise InputError(f"{run.path} holds no successful attack, so there is nothing to grade.")
    return records


def _to_grade(
    records: Sequence[Record], encoder_name: str, seed: int
) -> Iterator[tuple[Record, StoredText]]:
    encoder = None
    for record in records:
        successes = successes_of(record)
        if len(successes) > FEWEST_REPRESENTATIVES:
            from textattack_ext.models.encoder import load_encoder

            encoder = encoder or load_encoder(encoder_name)
            successes = _thinned(successes, encoder, seed)
        yield from ((record, text) for text in successes)


def _thinned(successes: list[StoredText], encoder: TextModel, seed: int) -> list[StoredText]:
    """The first success always stays: the valid rate is taken over those."""
    fields = [fields_of(text) for text in successes]
    # A long field that all of them share could fill the encoder's window.
    varied = [name for name in fields[0] if len({text[name] for text in fields}) > 1]
    joined = {
        "\n".join(text[name] for name in varied): success
        for text, success in zip(fields, successes, strict=True)
    }
    return [successes[0], *(joined[text] for text in representatives(list(joined), encoder, seed))]
