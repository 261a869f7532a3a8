"""The default algorithm. `algorithm.py` is the place to start reading."""
