"""Stand-ins for models, whose answers a test can work out by hand."""
