"""`textattack augment` and `RecipeAugmenter`, on fake gates and language models."""

import csv
import sys

import pytest
from fakes.gates import fake_gates
from textattack.commands import textattack_cli

import textattack_ext
from textattack_ext.augmentation import RecipeAugmenter

pytestmark = pytest.mark.usefixtures("fake_language_models")
TEXT = "The film has a good story."
AWKWARD = 'A "good" film, 9/10;\nsee www.films.com/good for the café'


@pytest.mark.parametrize("recipe", ["xai-greybox", "rl-paraphrase"])
def test_rewrites_are_distinct_and_pass_the_gates(recipe):
    gates = fake_gates(refuses=["movie", "picture", "nice"])
    found = RecipeAugmenter(recipe, transformations_per_example=3, gates=gates).augment(TEXT)
    assert len({TEXT, *found}) == 4
    assert all(verdict.passed for verdict in gates.check(TEXT, found))


@pytest.mark.parametrize("recipe", ["xai-greybox", "rl-paraphrase"])
def test_where_nothing_passes_there_is_no_rewrite(recipe):
    assert RecipeAugmenter(recipe, min_similarity=1.0).augment(TEXT) == []
    assert RecipeAugmenter(recipe).augment_many(["", "😍"]) == [[], []]


@pytest.mark.parametrize(("share", "words"), [(0, 1), (0.5, 3)])
def test_the_share_of_words_is_obeyed(share, words):
    (found,) = RecipeAugmenter("xai-greybox", pct_words_to_swap=share).augment(TEXT)
    assert sum(old != new for old, new in zip(TEXT.split(), found.split(), strict=True)) == words


def test_high_yield_keeps_more_than_was_asked():
    assert len(RecipeAugmenter("surface-noise", high_yield=True).augment(TEXT)) > 1


@pytest.fixture
def command(tmp_path, monkeypatch):
    textattack_ext.register()
    monkeypatch.chdir(tmp_path)
    with open("in.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([["Text", "label"], [AWKWARD, "a/b"], ["10/10", "-1"]])

    def command(*arguments):
        files = ["--input-csv", "in.csv", "--output-csv", "out.csv", "--input-column", "text"]
        monkeypatch.setattr(sys, "argv", ["textattack", "augment", *files, *arguments])
        textattack_cli.main()
        with open("out.csv", encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    return command


@pytest.mark.parametrize("recipe", ["xai-greybox", "rl-paraphrase", "surface-noise^kinds='typo'"])
def test_the_command_keeps_every_other_character_and_repeats_itself(command, recipe):
    header, original, *rewrites, last = rows = command("--recipe", recipe)
    assert [header, original, last] == [["Text", "label"], [AWKWARD, "a/b"], ["10/10", "-1"]]
    assert [label for _, label in rewrites] == ["a/b"] * 2
    assert all("9/10;\n" in text and text.count('"') == 2 for text, _ in rewrites)
    assert command("--recipe", recipe, "--overwrite", "--exclude-original") == [rows[0], *rewrites]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input-column", "body"], "does not name one column of: Text, label"),
        (["--input-csv", "absent.csv"], "absent.csv is not a file"),
        (["--output-csv", "in.csv"], "already exists"),
        (["--pct-words-to-swap", "10"], "from 0 to 1"),
        (["--recipe", "xai-greybox^polcy='x'"], "no option 'polcy'"),
        (["--recipe", "charswap^a=1"], "takes no ^options"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(command, capsys, tmp_path, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        command("--recipe", "xai-greybox", *arguments)
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_stock_augmenter_still_runs(command, tmp_path):
    (tmp_path / "in.csv").write_text("text,label\nwonderful,1\n")
    assert len(command("--recipe", "charswap")) == 4
