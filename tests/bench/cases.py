"""How fast the records of large jobs are diagnosed and bundled."""

import hashlib
import json
import math
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from crashes import Job, recorded
from sampling import INQUEST, SOURCE, Row, Run, expect, kept, run
from texts import ticket, timed

PER_NODE = 64
RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "OMPI_MCA_ess_base_vpid")
WAITS_LIKE_RANK_1 = """
    CREATE TEMP VIEW crashed AS SELECT id FROM process WHERE rank = 0;
    CREATE TEMP VIEW waiting AS SELECT id FROM process WHERE rank = 1;
    UPDATE thread SET failed = 0, stack = (SELECT stack FROM thread WHERE process IN waiting ORDER BY tid)
    WHERE failed;
    DELETE FROM buffer WHERE call IN (SELECT id FROM call WHERE process IN crashed AND progress = 'in_call');
    UPDATE call SET (name, site, communicator, sequence) =
      (SELECT name, site, communicator, sequence FROM call WHERE process IN waiting AND progress = 'in_call')
    WHERE process IN crashed AND progress = 'in_call';
    UPDATE process SET fate = 'alive', signal = NULL, signal_code = NULL, fault_address = NULL, fault_access = NULL
"""
# Names the inputs, so that they are made again when the record's schema changes.
SCHEMA = hashlib.sha1((SOURCE.parents[1] / "collector/store/schema.sql").read_bytes()).hexdigest()[:8]


def real_case() -> Path:
    return kept(f"node-{SCHEMA}", partial(recorded, Job(ranks=PER_NODE, who="first")))


def open_database(path: Path) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
    return closing(database)


def write_nodes(ranks: int, folder: Path) -> None:
    """Rank 0 has crashed and the others wait for it. Each node is a real record, renamed and renumbered."""
    folder.mkdir()
    for first in range(0, ranks, PER_NODE):
        host = f"node{first // PER_NODE:05}"
        file = shutil.copy(next(real_case().glob("*.sqlite")), folder / f"{host}.sqlite")
        with open_database(file) as database:
            if first > 0:
                database.executescript(WAITS_LIKE_RANK_1)
            database.executescript(f"""
                UPDATE node SET host = '{host}';
                DELETE FROM process WHERE rank + {first} >= {ranks};
                UPDATE process SET rank = rank + {first}, ranks = {ranks};
                UPDATE communicator SET rank = rank + {first}, size = {ranks} WHERE size > 1;
                UPDATE variable SET value = value + {first}
                WHERE name IN {RANK_VARIABLES};
                UPDATE variable SET value = {math.ceil(ranks / PER_NODE)} WHERE name = 'OMPI_MCA_orte_num_nodes'""")


def folder_of(ranks: int) -> Path:
    return kept(f"nodes-{ranks}-{SCHEMA}", partial(write_nodes, ranks))


def bundled(folder: Path, bundle: Path) -> Run:
    result = run([INQUEST, "report", "-o", bundle, folder])
    expect(result.output.startswith("Rank 0 "), f"the bundle's verdict is {result.output}")
    return result


def renumber_variables(database: sqlite3.Connection) -> None:
    """Each repeated process gets variables with its own rank."""
    names = dict(database.execute(f"SELECT id, name FROM variable WHERE name IN {RANK_VARIABLES}"))
    database.execute("BEGIN")
    for process, rank, ids in database.execute(
            f"SELECT id, rank, variables FROM process WHERE id > {16 * PER_NODE}").fetchall():
        own = [database.execute("INSERT INTO variable (name, value) VALUES (?, ?)", (names[each], rank)).lastrowid
               if each in names else each for each in json.loads(ids)]
        database.execute("UPDATE process SET variables = json(?) WHERE id = ?", (json.dumps(own), process))
    database.execute("COMMIT")


def write_merged(ranks: int, path: Path) -> None:
    """The merged case of a bundle of 16 nodes, with its last node repeated."""
    bundled(folder_of(16 * PER_NODE), path.with_suffix(".zip"))
    with zipfile.ZipFile(path.with_suffix(".zip")) as bundle:
        path.write_bytes(bundle.read("inquest-report/case.sqlite"))
    with open_database(path) as database:
        calls = database.execute("SELECT max(id) FROM call").fetchone()[0]
        nodes = math.ceil(ranks / PER_NODE)
        database.execute(f"""CREATE TEMP TABLE copy AS WITH RECURSIVE numbers(n) AS
                             (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {nodes - 16}) SELECT n FROM numbers""")
        steps = {"node": 1, "process": PER_NODE, "call": calls}
        last = {"node": "= 16", "process": f"> {15 * PER_NODE}",
                "call": f"IN (SELECT id FROM call WHERE process > {15 * PER_NODE} AND id <= {calls})"}
        for (table,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            # An allocation's `call` is a name.
            keys = {column: table if column == "id" else column for column in columns
                    if (table if column == "id" else column) in steps and (column != "call" or table == "buffer")}
            changed = {column: f"{column} + n * {steps[kind]}" for column, kind in keys.items()}
            changed |= {"host": "host || '-' || n"} | ({"rank": f"rank + n * {PER_NODE}"} if table == "process" else {})
            if keys:
                key, kind = next(iter(keys.items()))
                values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
                database.execute(f"""INSERT INTO {table} WITH one AS MATERIALIZED (SELECT * FROM {table} WHERE {key} {last[kind]})
                                     SELECT {values} FROM copy CROSS JOIN one""")
        renumber_variables(database)
        database.executescript(f"""
            DELETE FROM process WHERE rank >= {ranks};
            UPDATE process SET ranks = {ranks};
            UPDATE variable SET value = {nodes} WHERE name = 'OMPI_MCA_orte_num_nodes'""")


def diagnosed(case: Path, ranks: int) -> Run:
    result = run([INQUEST, "analyze", "--format", "json", case])
    groups = json.loads(result.output)["groups"]
    result.output = ""
    expect(groups[0]["state"] == "crashed" and groups[0]["ranks"] == [0], f"rank 0 is not the first failure of {case}")
    expect(sum(group["count"] for group in groups) == ranks, f"ranks of {case} are missing")
    return result


def recorded_ranks() -> Iterator[Row]:
    folder = folder_of(100_000)
    size = sum(file.stat().st_size for file in folder.iterdir()) / 1e9
    yield timed(f"100,000 ranks: a folder of node files, {size:.1f} GB", [diagnosed(folder, 100_000) for _ in range(2)], 5)
    merged = kept(f"merged-{SCHEMA}.sqlite", partial(write_merged, 100_000))
    work = f"100,000 ranks: a bundle's merged case, {merged.stat().st_size / 1e6:.0f} MB"
    yield timed(work, [diagnosed(merged, 100_000) for _ in range(3)], 1)


def large_cases() -> Iterator[Row]:
    for ranks in 16 * PER_NODE, 160 * PER_NODE:
        yield timed(f"{ranks:,} ranks: a folder of node files", [diagnosed(folder_of(ranks), ranks) for _ in range(3)])
        with tempfile.TemporaryDirectory() as scratch:
            bundle = Path(scratch) / "bundle.zip"
            yield timed(f"{ranks:,} ranks: `report`", [bundled(folder_of(ranks), bundle)])
            yield timed(f"{ranks:,} ranks: that bundle, {bundle.stat().st_size / 1e6:.1f} MB", [diagnosed(bundle, ranks)])


def commands() -> Iterator[Row]:
    def repeat(work: str, wanted: str, *words: str | Path) -> Row:
        runs = [run([INQUEST, *words]) for _ in range(5)]
        expect(all(wanted in each.output for each in runs), f"{work} did not print {wanted}")
        return timed(work, runs)

    for name, path, wanted in ("a ticket", ticket(), "GPU buffer"), ("a node of 64 ranks", real_case(), "crash.cpp"):
        for form in "text", "json", "markdown", "html":
            yield repeat(f"`analyze --format {form}`, {name}", wanted, "analyze", "--format", form, path)
    yield repeat("`signatures search`", "GPU buffer", "signatures", "search", "errno", "14")
    yield repeat("`run -- echo`", "hello", "run", "--", "echo", "hello")
