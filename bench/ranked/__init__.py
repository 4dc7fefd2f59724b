"""The scripts that `bench/ranking` measures."""
