"""A chat model behind an OpenAI-style endpoint."""
