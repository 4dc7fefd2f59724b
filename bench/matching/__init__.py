"""The data and the training of the healing benchmark."""
