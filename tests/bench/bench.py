"""Measures Inquest beside its rivals, and prints Markdown tables. `./dev bench` builds what this needs."""

import argparse
import sys
from collections.abc import Callable, Iterator

import checks
import cases
import crashes
import healthy_jobs
import texts
from sampling import Row, WrongResult

Benchmark = Callable[[], Iterator[Row]]
TABLES: dict[str, list[Benchmark]] = {
    "goals": [
        healthy_jobs.message, healthy_jobs.requests, healthy_jobs.lammps, healthy_jobs.start_up, crashes.one_crash,
        crashes.node_crash, texts.large_log, cases.recorded_ranks, texts.pasted_ranks,
        texts.small_ticket, texts.triage,
        checks.checked_halo,
    ],
    "wide": [
        healthy_jobs.languages, healthy_jobs.allocations, crashes.large_binary, crashes.many_threads,
        crashes.many_allocations, texts.odd_logs,
        cases.large_cases, cases.commands,
    ],
}


def print_table(benchmarks: list[Benchmark], has_goals: bool) -> bool:
    """Returns whether every run gave the right result."""
    def print_cells(*cells: str) -> None:
        print("|", " | ".join(cells[: 5 if has_goals else 3]), "|", flush=True)

    print_cells("Work", "Inquest", "Against", "Goal", "Met")
    print_cells(*["---"] * 5)
    right = True
    for benchmark in benchmarks:
        try:
            for row in benchmark():
                print_cells(row.work, row.ours, row.against, row.goal, "yes" if row.met else "no")
        except WrongResult as error:
            print(f"bench: {benchmark.__name__}: {error}", file=sys.stderr)
            right = False
    print()
    return right


def main() -> int:
    known = [*TABLES, *(benchmark.__name__ for table in TABLES.values() for benchmark in table)]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all of: {', '.join(known)}")
    names = parser.parse_args().names or list(TABLES)
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    right = True
    for title, table in TABLES.items():
        if chosen := [benchmark for benchmark in table if title in names or benchmark.__name__ in names]:
            right &= print_table(chosen, title == "goals")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
