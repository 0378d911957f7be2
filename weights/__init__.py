"""Scripts and data that rebuild the bundled weights."""
