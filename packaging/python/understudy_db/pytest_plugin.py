"""The `understudy` fixture. pytest loads this by itself, and it does nothing until it is asked."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack

import pytest

from ._failure import explain
from ._server import Server, environment

_server = pytest.StashKey[Server]()  # on the configuration, and on each test that uses it


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("understudy", "set REDIS_URL before anything is imported, and undo every test", type="bool", default=False)
    parser.addini("understudy_args", "the server's command line, such as `cluster --shards 3` or `--redis-version 7.2`", type="args")


def _process_server(config: pytest.Config) -> Server:
    """Each of xdist's workers is a process, and so has its own."""
    if _server not in config.stash:
        args: list[str] = config.getini("understudy_args")
        # As in pytest's own options, a path starts from the configuration file, wherever an editor runs the test.
        folder = config.inipath.parent if config.inipath else config.invocation_params.dir
        config.stash[_server] = Server(args if args[:1] in (["run"], ["cluster"], ["sentinel"]) else ["run", *args], cwd=folder)
        config.add_cleanup(config.stash[_server].stop)
    return config.stash[_server]


# This comes before conftest.py is imported, and before pytest-django loads the settings.
@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if early_config.getini("understudy"):
        stack = ExitStack()
        stack.enter_context(environment(_process_server(early_config).env))
        early_config.add_cleanup(stack.close)


@pytest.fixture(scope="session")
def understudy_session(pytestconfig: pytest.Config) -> Server:
    """The same server, for fixtures of a wider scope. What they write is there for every later test."""
    return _process_server(pytestconfig)


@pytest.fixture
def understudy(understudy_session: Server, request: pytest.FixtureRequest) -> Iterator[Server]:
    """A Redis stand-in at `understudy.url` and at REDIS_URL, with its controls. Whatever the test does to it is undone."""
    with environment(understudy_session.env), understudy_session.isolated():
        request.node.stash[_server] = understudy_session
        yield understudy_session


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and report.when != "teardown" and _server in item.stash:  # a teardown's report comes after the reset
        report.sections.append(("understudy", explain(item.stash[_server], item.name)))
    return report


@pytest.fixture(autouse=True)
def _understudy_everywhere(request: pytest.FixtureRequest) -> None:
    if request.config.getini("understudy"):
        request.getfixturevalue("understudy")
