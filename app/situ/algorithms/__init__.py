"""The model contract, and the algorithms that fulfil it."""
