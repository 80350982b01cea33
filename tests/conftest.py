import pytest
from threadpoolctl import threadpool_limits

from singleindex.model.draws import generator


@pytest.fixture
def rng():
    return generator(0)


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    with threadpool_limits(1):
        yield
