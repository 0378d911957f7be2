"""The parts of `stock-phrases`."""
