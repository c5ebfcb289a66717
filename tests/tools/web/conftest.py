import pytest
from argon2 import PasswordHasher

from tests.support.web import Web
from tools.services.console import passwords


@pytest.fixture(autouse=True, scope="package")
def cheap_passwords():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(passwords, "HASHER", PasswordHasher(1, 8, 1))
        yield


@pytest.fixture
def web(tmp_path):
    return Web(tmp_path / "site")


@pytest.fixture(scope="module")
def browser():
    from tests.support.browser import chromium  # only browser tests wait for Playwright

    with chromium() as running:
        yield running
