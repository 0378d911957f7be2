"""Each recipe at its real defaults, and what only the real language models can show."""

import unicodedata

import pytest
from fakes.victims import CLASSES, CountingVictim
from textattack.shared import AttackedText
from textattack.transformations import WordSwapMaskedLM

from textattack_ext import components, recipes
from textattack_ext.config import BASE_POLICY, DECODERS, MASKED_LM, GateSettings
from textattack_ext.data.reading import ReadOptions
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.runtime.devices import using_device
from textattack_ext.models.runtime.loading import sharing_models
from textattack_ext.plugin.registry import RECIPES
from textattack_ext.validity import Gates

TEXT = "the film has a good story ."
DECOMPOSED = unicodedata.normalize("NFD", "café")


class Brittle(CountingVictim):
    """Positive for the original alone, so that any valid candidate is a success."""

    def positive(self, text):
        return 0.9 if text == TEXT else 0.1


@pytest.fixture(autouse=True, scope="module")
def each_model_loads_once():
    with sharing_models():
        yield


@pytest.fixture(scope="module")
def masked_lm():
    return MaskedLM.load(MASKED_LM)


@pytest.fixture(scope="module")
def base_policy():
    return Paraphraser.load(BASE_POLICY)


@pytest.mark.parametrize("name", [name for name in RECIPES if name != "surface-noise"])
def test_a_recipe_at_its_defaults_finds_a_counted_and_valid_success(name, synonyms):
    # TextAttack's own vectors lie on a host of its own.
    embedding = name in ("shared-textfooler", "shared-iga", "shared-embedding-beam")
    victim = Brittle({})
    attack = getattr(recipes, RECIPES[name]).build(
        victim, classes=CLASSES, seed=0, **{"synonyms": synonyms} if embedding else {}
    )
    attack.goal_function.query_budget = 12
    result = attack.attack(TEXT, 1)
    assert result.outcome == "success"
    assert result.perturbed_text() in victim.seen[1:]
    assert len(victim.seen) <= result.num_queries <= 12
    assert Gates.load(GateSettings()).check(TEXT, [result.perturbed_text()])[0].passed


def test_the_masked_lm_offers_the_stock_candidates():
    def offered(swap):
        return {text.text.lower() for text in swap(AttackedText(TEXT), indices_to_modify=[1, 4])}

    stock = offered(WordSwapMaskedLM(masked_language_model=MASKED_LM, max_candidates=50))
    assert offered(components.WordSwapPaddedMaskedLM()) == {
        t for t in stock - {TEXT} if "</s>" not in t
    }


@pytest.fixture(scope="module")
def synonyms_of(masked_lm):
    swap = components.WordSwapWordNetInContext(masked_lm)

    def synonyms_of(word, text):
        index = AttackedText(text).words.index(word)
        return {new.words[index] for new in swap(AttackedText(text), indices_to_modify=[index])}

    return synonyms_of


@pytest.mark.parametrize(
    ("word", "text", "wanted", "unwanted"),
    [
        ("great", "It worked great.", {"good"}, {"enceinte", "large", "heavy"}),
        ("best", "This is the best phone I have owned.", {"greatest"}, {"unspoiltest", "great"}),
        ("TERRIBLE", "Poor acting ruins TERRIBLE films", {"HORRIBLE"}, {"WONDERFUL"}),
        ("bad", "It is a bad film.", {"terrible"}, {"shitty", "good"}),
        ("fast", "Shipping was fast.", {"quick"}, {"libertine", "firm"}),
        ("films", "I love his early films.", {"movies"}, {"movie", "shoots"}),
        ("running", "She is running the company now.", {"operating"}, {"operate", "ran"}),
        ("complex", "It is a complex story.", {"complicated"}, {"intricate"}),
    ],
)
def test_synonyms_fit_the_sense_the_inflection_and_the_article(
    synonyms_of, word, text, wanted, unwanted
):
    found = synonyms_of(word, text)
    assert wanted <= found
    assert not unwanted & found


def test_names_are_not_swapped(synonyms_of):
    assert synonyms_of("little", "The children liked the little mouse.")
    assert not synonyms_of("Little", "The children liked Stuart Little.")


def test_named_classes_serve_as_a_surrogate_outside_the_papers_mode():
    def surrogates(**options):
        attack = recipes.XaiGreybox.build(CountingVictim({}), **options)
        attack.goal_function.fix_surrogates(("team_sport", "BusinessNews"), {}, ReadOptions())
        return attack.goal_function.surrogates

    (by_name,) = surrogates()
    texts = ["The striker scored twice in the cup final.", "The bank's shares fell after a merger."]
    assert by_name(texts).argmax(axis=1).tolist() == [0, 1]
    assert surrogates(mode="paper") == []


@pytest.mark.parametrize("decoder", DECODERS)
def test_each_decoder_gives_distinct_candidates(base_policy, decoder):
    original = AttackedText("The film has a good story.")
    found = components.SentenceParaphrase(base_policy, decoder=decoder, candidates=12)(original)
    assert len({original.text, *(text.text for text in found)}) == len(found) + 1 > 2


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The café serves a very good lunch.", "café"),
        (f"The {DECOMPOSED} serves a very good lunch.", DECOMPOSED),
        ("The film is great 电影很好", "电影很好"),
        ("This is a bad film.<br /><br />", "<br /><br />"),
        ("The film is <i>very</i> good.", "<i>very</i>"),
        ("The film 😍 has a great story.", "😍"),
        ("It is a great <SPLIT> film.", "<SPLIT>"),
    ],
)
def test_what_the_paraphraser_cannot_spell_survives(base_policy, text, kept):
    found = base_policy(text, count=24)
    assert found
    assert all(candidate.count(kept) == 1 for candidate in found)


def test_ctranslate2_finds_the_bundled_policys_own_beams():
    pytest.importorskip("ctranslate2")
    with using_device("cpu"):
        loaded = Paraphraser.load("bundled")
    own = Paraphraser(loaded.model, loaded.tokenizer, loaded.manifest)
    # It has another rule for when a search has finished, so its last beams may differ.
    assert loaded("A slow, dull film.", count=12)[:8] == own("A slow, dull film.", count=12)[:8]
