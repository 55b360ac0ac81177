import gc

import pytest

pytest_plugins = [
    "tests.servers.fixtures",
    "tests.support.exceptions",
    "tests.support.fixtures",
    "tests.support.rag_service",
    "tests.support.remembering",
]

_SERVER_FIXTURES = {"kafka", "new_kafka", "postgres"}
_SLOW_FIXTURES = ("chain", "example_service")  # Several files use each.
_SLOW_FOLDERS = ("end_to_end", "faults", "review", "web", "pages")
_SLOW_FILES = ("test_example_service.py", "test_cases.py", "test_quick_start.py")
_PYTORCH_FILES = ("tests/scoring/test_models.py", "tests/training/test_verifier.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that use a server, however indirectly, so `-m "not servers"` drops them."""
    for item in items:
        if _SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.servers)
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    # Last, a slow test would leave the other processes idle.
    items.sort(key=lambda item: not _is_slow(item))


def _is_slow(item):
    is_in_slow_folder = item.path.parent.name in _SLOW_FOLDERS
    return is_in_slow_folder or item.path.name in _SLOW_FILES or _group(item) == "pytorch"


def _group(item):
    """A group's tests run in one process, so that what they share is set up once."""
    path = item.nodeid.partition("::")[0]
    shared = (name for name in _SLOW_FIXTURES if name in item.fixturenames)
    return next(shared, "pytorch" if path in _PYTORCH_FILES else path)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected lives to the end, so the collector need not walk it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_configure(config):
    # The dashboards keep to the first schema, which older versions of Grafana can read too.
    config.addinivalue_line("filterwarnings", "ignore:Prefer using dashboardv2:DeprecationWarning")
