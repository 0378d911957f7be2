"""`python -m textattack_ext`, which is how `accelerate launch` starts the command."""

from textattack_ext.cli import main

main()
