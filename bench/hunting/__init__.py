"""The parts of `hunts.py`: the apps, one measured hunt, and the table."""
