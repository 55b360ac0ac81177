import sqlalchemy as sa

from monitor.store.database import Database
from monitor.store.dialects import among, insert_rows, select_in_parts
from monitor.store.schema.tables import services


def test_a_long_list_finds_exactly_its_ids_however_they_are_written(store):
    awkward = ['a"b', "a\\b", "a,b", "{a}", "NULL", " a ", "%s", "$1", "é😀", "17", "a\\", '","']
    wanted = [*awkward, *(f"id-{n}" for n in range(100))]
    database = Database(store)
    database.open()
    database.write_now(insert_rows, services, [(name, 0.0) for name in [*wanted, "a", "b"]])
    query = sa.select(services.c.service)
    for ids in (wanted, wanted[::-1][:70]):
        rows = database.read_now(select_in_parts, query, among(services.c.service, ids))
        assert sorted(name for (name,) in rows) == sorted(ids)
    database.close()
