"""Combining swaps of words and phrases, for `xai-greybox` and `rl-paraphrase` alike."""
