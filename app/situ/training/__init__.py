"""A training run, the gate, and the schedule."""
