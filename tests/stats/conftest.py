import numpy as np
import pytest


@pytest.fixture(scope="session")
def matrices(data):
    return {path.stem: np.loadtxt(path, delimiter=",", skiprows=1) for path in (data / "score-matrices").glob("*.csv")}
