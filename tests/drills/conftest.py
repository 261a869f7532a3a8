import pytest


@pytest.fixture
def stocked(site, sample_files):
    """A site with the sample, and a first version of the default algorithm."""
    site.run("import", sample_files[0])
    site.run("train")
    return site
