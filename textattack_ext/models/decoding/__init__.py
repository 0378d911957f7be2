"""Beam search and sampling for text-to-text models."""
