"""TensorFlow runs in processes of its own, so that the other tests stay free of it."""

import importlib.util
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("tensorflow_hub"), reason="needs the [use] extra"
)

SCRIPT = """
import sys
import textattack
from textattack_ext.config import GateSettings
from textattack_ext.validity import Gates

Gates.load(GateSettings()).check("a b", ["a c"])
assert "tensorflow" not in sys.modules
import tensorflow as tf

class WordCounts(tf.Module):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def __call__(self, texts):
        words = tf.strings.split(texts).to_tensor()
        vocabulary = tf.constant(["the", "film", "is", "good", "movie"])
        return tf.reduce_sum(tf.cast(words[:, :, None] == vocabulary, tf.float32), axis=1)

tf.saved_model.save(WordCounts(), sys.argv[1])
gates = Gates.load(GateSettings(constraints="paper", similarity_model=sys.argv[1]))
for verdict in gates.check("the film is good", ["the movie is good", "the film is very good"]):
    print(round(verdict.scores["similarity"], 3), verdict.failed_gate == "similarity")
"""


def test_a_saved_model_decides_similarity_and_nothing_else_imports_tensorflow(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.splitlines()[-2:] == ["0.75 True", "1.0 False"]
