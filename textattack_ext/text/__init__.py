"""Sentences, words, edits and their alignment."""
