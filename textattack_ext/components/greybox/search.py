"""The second paper's attack: rank words by an explainer, swap them, let surrogates vote."""

from textattack.goal_function_results import GoalFunctionResult
from textattack.search_methods import SearchMethod
from textattack.shared.validators import transformation_consists_of_word_swaps
from textattack.transformations import Transformation

from textattack_ext.components.greybox.run import GreyBoxRun
from textattack_ext.components.queries import VictimQueries
from textattack_ext.config import MODES
from textattack_ext.errors import require_choice, require_count
from textattack_ext.explain import Explainer, Lime

_HOMOGLYPH_SHARE = 1 / 4
# A long text may have more swaps: one in so many words.
_MAX_SWAPS, _WORDS_A_SWAP = 6, 8


class GreyBoxSearch(SearchMethod):
    """Ranks words by an explainer, and swaps up to `max_swaps` of them.

    The default mode starts from the surrogates' view, and learns from each answer of the victim.
    With `asides` it may also add one stock phrase. `mode="paper"` sends only what carries the
    vote, and learns nothing. Under a goal function without surrogates, the explainer runs on the
    victim, and its samples count as queries.
    """

    works_without_scores = True

    def __init__(
        self,
        explainer: Explainer | None = None,
        *,
        mode: str = "default",
        max_swaps: int | None = None,
        asides: bool = False,
        homoglyphs: bool = False,
    ) -> None:
        require_choice("mode", mode, MODES)
        if max_swaps is not None:
            require_count("max_swaps", max_swaps)
        self.explainer = explainer or Lime()
        self.mode = mode
        self.max_swaps = max_swaps
        self.asides = asides
        self.homoglyphs = homoglyphs

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        queries = VictimQueries(self.goal_function, initial_result)
        if self.homoglyphs:
            queries.reserved = max(1, int(queries.left * _HOMOGLYPH_SHARE))
        run = GreyBoxRun(self, queries, paper=self.mode == "paper")
        run.rank_words(self.explainer)
        if run.has_surrogates and self.mode == "paper":
            run.vote_and_transfer(self.max_swaps or _MAX_SWAPS)
        else:
            by_length = queries.original.num_words // _WORDS_A_SWAP
            run.follow_victim(self.max_swaps or max(_MAX_SWAPS, by_length), asides=self.asides)
        if self.homoglyphs:
            queries.reserved = 0
            run.add_homoglyphs()
        return queries.conclude(**run.details())

    def check_transformation_compatibility(self, transformation: Transformation) -> bool:
        return bool(transformation_consists_of_word_swaps(transformation))

    @property
    def is_black_box(self) -> bool:
        return True

    def extra_repr_keys(self) -> list[str]:
        return ["explainer", "mode", "max_swaps", "asides", "homoglyphs"]
