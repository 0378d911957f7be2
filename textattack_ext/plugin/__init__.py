"""The only code that reaches into TextAttack's internals."""
