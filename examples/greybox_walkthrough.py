"""The grey-box paper's own sentence, step by step: word weights, candidates and votes."""

from textattack.models.wrappers import HuggingFaceModelWrapper

from textattack_ext.models.classifier import Classifier
from textattack_ext.recipes import XaiGreybox

VICTIM = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXT = "possibility of bankruptcy. lack of assurance. Poor stability."
CLASSES = ["negative", "positive"]


def main() -> None:
    victim = Classifier.load(VICTIM)
    wrapper = HuggingFaceModelWrapper(victim.model, victim.tokenizer)
    attack = XaiGreybox.build(wrapper, mode="paper", seed=0)
    result = attack.attack(TEXT, CLASSES.index("negative"))

    print("LIME weights (log-odds of 'negative', on the surrogates):")
    for _, word, weight in sorted(result.details["word_weights"], key=lambda row: -row[2]):
        print(f"  {weight:+.2f}  {word}")

    print("\nCandidates, with each surrogate's verdict:")
    for candidate, vote in result.details["votes"].items():
        print(f"  {candidate}  [vote {'carried' if vote.carried else 'lost'}]")
        for name, label in vote.labels.items():
            negative = vote.true_class_probability[name]
            print(f"      {name}: {CLASSES[label]} (negative {negative:.1%})")

    print(f"\nThe victim, after {result.num_queries} queries: {result.outcome}\n\n{result}")


if __name__ == "__main__":
    main()
