"""The parts of `xai-greybox`."""
