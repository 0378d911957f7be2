"""`textattack augment` for this package's recipes.

The stock command's CSV code drops every slash and garbles quotes, so it is not used.
"""

import csv
from pathlib import Path

from textattack import AugmenterArgs
from textattack.shared import logger, utils
from tqdm import tqdm

from textattack_ext.augmentation.augmenter import RecipeAugmenter
from textattack_ext.benchmark.names import split_options
from textattack_ext.data.columns import column_key
from textattack_ext.data.tables import read_rows
from textattack_ext.errors import InputError
from textattack_ext.results.folder import replacing

_FLAGS = (
    "pct_words_to_swap",
    "transformations_per_example",
    "high_yield",
    "fast_augment",
    "enable_advanced_metrics",
)


def augment(args: AugmenterArgs) -> None:
    utils.set_seed(args.random_seed)
    if args.interactive:
        _converse(_augmenter(args))
        return
    if not (args.input_csv and args.input_column and args.output_csv):
        raise InputError("Pass --input-csv, --input-column and --output-csv, or --interactive.")
    out = Path(args.output_csv).expanduser()
    if out.is_dir() or (out.exists() and not args.overwrite):
        raise InputError(f"{out} already exists. Choose another --output-csv, or --overwrite it.")
    header, rows, column = _read(Path(args.input_csv).expanduser(), args.input_column)
    written = unchanged = 0
    with replacing(out) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        augmenter, writer = _augmenter(args), csv.writer(file)
        writer.writerow(header)
        for row in tqdm(rows, "Augmenting rows"):
            rewrites = augmenter.augment(row[column])
            texts = rewrites if args.exclude_original else [row[column], *rewrites]
            writer.writerows([*row[:column], text, *row[column + 1 :]] for text in texts)
            written, unchanged = written + len(rewrites), unchanged + (not rewrites)
    logger.info(
        f"Wrote {written} augmentations to {out}. {unchanged} of {len(rows)} rows have none."
    )


def _augmenter(args: AugmenterArgs) -> RecipeAugmenter:
    name, options = split_options(args.recipe)
    return RecipeAugmenter(name, **{flag: getattr(args, flag) for flag in _FLAGS} | options)


def _read(path: Path, column: str) -> tuple[list[str], list[list[str]], int]:
    """The header, the rows at its width, and the place of the text column."""
    (_, header), *rows = read_rows(path)
    keys = [column_key(name) for name in header]
    if keys.count(column_key(column)) != 1:
        raise InputError(
            f"--input-column {column!r} does not name one column of: {', '.join(header)}."
        )
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {line}: more cells than columns. Quote the text.")
    padded = [(cells + [""] * len(header))[: len(header)] for _, cells in rows]
    return header, padded, keys.index(column_key(column))


def _converse(augmenter: RecipeAugmenter) -> None:
    print('Enter a text to augment, or "q" to quit.')
    try:
        for text in iter(input, "q"):
            print("\n".join(augmenter.augment(text)) or "No rewrite passes the constraints.", "\n")
    except EOFError:
        return
