"""The apps and the tools of the exploration benchmark."""
