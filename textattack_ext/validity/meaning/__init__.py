"""The meaning gate: would a careful reader accept this rewrite? See assets/meaning/README.md."""
