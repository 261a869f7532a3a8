"""Time situ beside its baselines, on a quiet Linux machine with two cores, wrk and GNU time.

    pip install -c constraints.txt -e '.[benchmark]'
    SITU_DATASETS=FOLDER python -m benchmarks [PART…]

SITU_DATASETS holds frappe.csv, and SITU_TEST_POSTGRESQL names PostgreSQL's folder of programs.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import features, importing, serving, training
from benchmarks.bench import Bench

PARTS = {
    "small": serving.small,
    "writes": serving.writes,
    "replicas": serving.replicas,
    "import": importing.a_million_rows,
    "growth": importing.growth,
    "fits": training.against_peers,
    "published": training.published,
    "sizing": training.sizing,
    "large": serving.large,
    "features": features.every_feature,
    "algorithms": features.every_algorithm,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all"
    )
    parser.add_argument("--rows", type=int, default=10_000_000, help="the size of the large data")
    parser.add_argument("--seconds", type=int, default=5, help="the length of one round of load")
    parser.add_argument("--keep", type=Path, help="a folder in which trained sites outlive the run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="situ-benchmarks-") as scratch:
        bench = Bench((options.keep or Path(scratch)).resolve(), options.rows, options.seconds)
        for part in options.parts or PARTS:
            print(f"\n## {part}", flush=True)
            PARTS[part](bench)
