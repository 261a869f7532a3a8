"""How often the gate passes a sound retraining of `fusion`, and rejects one on shuffled items.

    python -m benchmarks.gate

The live version lacks none, the last 0.2 % or the last 10 % of the rows. Logs are cut to their
latest 250,000 rows.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.fusion_folds import NAMES, read
from benchmarks.fusion_replay import LOGS
from situ.data.table import Table
from situ.model.fitting import fit_table
from situ.training import gate


def frames():
    for name in NAMES:
        yield name, read(name).sample(frac=1, random_state=0)
    for name in LOGS:
        log = pd.read_parquet(Path(os.environ["SITU_LOGS"], f"{name}.parquet"))
        yield name, log.sort_values("timestamp", kind="stable").tail(250_000)


def verdicts(name, frame):
    table = Table.from_frame(frame.reset_index(drop=True))
    table.rows["change"] = np.arange(len(table))
    items = table.rows["item"].array[np.random.default_rng(0).permutation(len(table))]
    shuffled = replace(table, rows=table.rows.assign(item=items))
    fits = {"sound": fit_table(table, "fusion", {}), "shuffled": fit_table(shuffled, "fusion", {})}
    for share in (0, 0.002, 0.1):
        last = int(len(table) * (1 - share))
        older = table.take(np.arange(len(table)) <= last)
        live = gate.LiveVersion(fit_table(older, "fusion", {"random_state": 1}), last, 0)
        for exclude in ("rated", "none") if name in LOGS else ("rated",):
            for kind, model in fits.items():
                verdict = gate.examine(model, live, table, np.zeros(len(table), bool), exclude)
                if verdict.rejected != (kind == "shuffled"):
                    print(f"{name}, {share:.1%} newer, exclude={exclude}, {kind}: {verdict.remark}")
                yield {"fit": kind, "rejected": verdict.rejected}


if __name__ == "__main__":
    found = pd.DataFrame(row for named in frames() for row in verdicts(*named))
    print(found.groupby("fit")["rejected"].agg(rejected="sum", of="size"))
