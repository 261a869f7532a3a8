import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def datasets():
    """The folder of public research data, which the project may not carry."""
    if not os.environ.get("SITU_DATASETS"):
        pytest.skip("SITU_DATASETS names no folder of real data")
    return Path(os.environ["SITU_DATASETS"]).resolve()
