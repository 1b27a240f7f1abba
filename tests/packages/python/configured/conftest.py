import app
import pytest


@pytest.fixture(scope="session", autouse=True)
def seeded():
    app.client.set("seeded", 1)
