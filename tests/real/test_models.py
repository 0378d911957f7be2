from textattack_ext.config import ASSETS
from textattack_ext.models.classifier import Classifier


def test_the_bundled_adapter_loads_with_its_head():
    classifier = Classifier.load(str(ASSETS / "acceptability"))
    acceptable = classifier(["The cat sat on the mat.", "Cat the on sat mat the."])[:, 1]
    assert classifier.classes == ("unacceptable", "acceptable")
    assert acceptable[0] > 0.5 > acceptable[1]
