"""The training races, this checkout and the latest release in turn.

python -m benchmarks.release DATA [RACE]... [--runs N] [--serial]

With --serial, each side runs with one worker and with two, which gives the share of its work that
more cores would not speed up.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import in_turn, megabytes, print_table
from benchmarks.training import RACES as WITH_PEERS
from benchmarks.training import Race, label, train_arguments
from tests.release import builds

RACES = {
    **WITH_PEERS,
    "web": Race("web", (), size=65536),
    **{preset: Race("code", (), preset) for preset in ("o200k", "deepseek-v3", "gemma")},
}


def compare(race: Race, mode: str, data: Path, release: Path, runs: int) -> tuple[str, ...]:
    # As text, since `in_turn` takes each Path for input to be read beforehand.
    pythons = {"release": str(release), "checkout": sys.executable}
    with tempfile.TemporaryDirectory() as scratch:
        commands = {
            side: (python, "-m", "isotok", *train_arguments(race, mode, data, Path(scratch, side)))
            for side, python in pythons.items()
        }
        old, new = in_turn(commands, runs).values()
        if len({Path(scratch, side, "tokenizer.json").read_bytes() for side in pythons}) > 1:
            sys.exit(f"tokenizer.json differs from the release's, for {mode} in {race}.")
    return (
        f"{new.seconds:.2f} s",
        f"{old.seconds / new.seconds:.2f}x as fast",
        megabytes(new.peak_bytes),
        f"{new.peak_bytes / old.peak_bytes:.2f}x as much",
    )


def serial_shares(race: Race, data: Path, release: Path, runs: int) -> Iterator[tuple[str, ...]]:
    """Two estimates. Amdahl's law also counts waiting for memory, and magnifies a machine's drift.

    The time for which a core is idle is steadier, but takes a thread that spins for a busy one.
    """
    for side, python in {"release": str(release), "checkout": sys.executable}.items():
        with tempfile.TemporaryDirectory() as scratch:
            train = (python, "-m", "isotok", *train_arguments(race, "isotok", data, Path(scratch)))
            commands = {str(n): (*train, "--set", f"run.workers={n}") for n in (1, 2)}
            one, two = in_turn(commands, runs).values()
        serial = (2 * two.seconds - work for work in (one.seconds, two.cpu_seconds))
        shares = (f"{seconds:.1f} s, {seconds / two.seconds:.0%}" for seconds in serial)
        yield race.title, side, f"{one.seconds:.1f} s", f"{two.seconds:.1f} s", *shares


def rows(names: list[str], data: Path, release: Path, runs: int) -> Iterator[tuple[str, ...]]:
    for name in names:
        for mode in RACES[name].modes:
            yield RACES[name].title, label(mode), *compare(RACES[name], mode, data, release, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description="Race this checkout against the latest release.")
    parser.add_argument("data", type=Path, help="the folder of the corpora")
    parser.add_argument("races", nargs="*", help=f"of {', '.join(RACES)}; by default all")
    parser.add_argument("--runs", type=int, default=5, help="of each side; the median counts")
    parser.add_argument("--serial", action="store_true", help="compare one worker with two")
    options = parser.parse_intermixed_args()
    if options.runs < 1 or not RACES.keys() >= set(options.races):
        parser.error(f"Give at least one run, and races from: {', '.join(RACES)}.")

    *_, version = builds.RELEASES
    release = builds.interpreter(version)
    if options.serial:
        header = ["Task", "Code", "One worker", "Two workers", "Serial by Amdahl", "A core idle"]
        for name in options.races or ["web"]:
            print_table(header, serial_shares(RACES[name], options.data, release, options.runs))
        return
    header = ("Task", "Trainer", "Time", f"Against {version}", "Peak memory", f"Against {version}")
    print_table(header, rows(options.races or list(RACES), options.data, release, options.runs))
    print("Both wrote the same tokenizer.json in every race.")


if __name__ == "__main__":
    main()
