"""Faults against real processes. SITU_DRILL_ROUNDS sets how often each is repeated."""

import os

ROUNDS = int(os.environ.get("SITU_DRILL_ROUNDS", "4"))
