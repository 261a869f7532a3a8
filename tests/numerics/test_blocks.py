"""A fit does not depend on the number of cores."""

import json

import pytest

import situ
from situ.data.samples import grocer
from situ.numerics import cooccurrence


@pytest.mark.parametrize("algorithm", ["fusion", "slim"])
def test_any_number_of_cores_saves_the_same_files(algorithm, tmp_path, monkeypatch):
    monkeypatch.setattr(cooccurrence, "_BLOCK", 4)
    rows, saved = grocer.orders().head(3000), []
    for cores in (1, 7):
        monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda cores=cores: cores)
        situ.fit(rows, algorithm).save(tmp_path / str(cores))
        saved.append(json.loads((tmp_path / str(cores) / "manifest.json").read_text()))
    assert saved[0] == saved[1]  # Files are named after their checksums.
