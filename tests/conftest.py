import pytest

pytest_plugins = ["tests.servers.fixtures", "tests.support.fixtures", "tests.support.rag_service"]

_SERVER_FIXTURES = {"kafka", "new_kafka", "postgres"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that use a server, however indirectly, so `-m "not servers"` drops them."""
    for item in items:
        if _SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.servers)


def pytest_configure(config):
    # The dashboards keep to the first schema, which older versions of Grafana can read too.
    config.addinivalue_line("filterwarnings", "ignore:Prefer using dashboardv2:DeprecationWarning")
