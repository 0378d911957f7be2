"""The bundled sample (model-written), for `--dataset-from-file examples/reviews.py`.

For your own data, copy this file and change the path and the victim's classes.
"""

from pathlib import Path

from textattack_ext.components import load_dataset

dataset = load_dataset(Path(__file__).with_name("reviews.csv"), classes=["negative", "positive"])
