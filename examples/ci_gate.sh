#!/usr/bin/env bash
# Fail a CI job when the model is too easily fooled. Run it from the repository's root.
# Further arguments override the preset.
textattack-ext benchmark --preset examples/ci_gate.toml "$@"
status=$?
case $status in
  0) echo "The model is within the limit." ;;
  3) echo "The model is too easily fooled. See the report." ;;
  *) echo "The check itself failed, and says nothing about the model." ;;
esac
exit $status
