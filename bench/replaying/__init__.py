"""The scenarios of the replay benchmark."""
