"""The parts of the discovery benchmark."""
