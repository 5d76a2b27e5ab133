"""Prints Kiln's speed at equal noise against Cycles and Mitsuba, on scenes that it generates.

The folder keeps the scenes, a picture of each run, and the peers' results, which a later call takes as they are.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

import exr
import scenes
from scenes import BENCHMARKS, Benchmark
from shapes import Array

HERE = Path(__file__).resolve().parent
RUNS = 3
MOST_PICTURE_ERROR = 0.05


@dataclass
class Result:
    """The rate and the job's seconds are medians. A peer gives no rate where its set-up dwarfs its tracing."""

    device: str
    samples_per_second: float | None
    seconds: float
    process_seconds: float
    noise: float
    block_means: list[float]


def noise(first: Array, second: Array) -> float:
    """The variance of one picture after x / (1 + x), which keeps a few fireflies from deciding it."""
    covered = (first[..., 3] > 0.5) & (second[..., 3] > 0.5)
    a, b = (np.abs(picture[covered][:, :3]) for picture in (first, second))
    return float(np.mean((a / (1 + a) - b / (1 + b)) ** 2) / 2)


def block_means(picture: Array) -> list[float]:
    """A picture in a few numbers that hardly depend on its noise."""
    blocks = (block for row in np.array_split(np.abs(picture[..., :3]), 6) for block in np.array_split(row, 6, 1))
    return [float(mean / (1 + mean)) for block in blocks for mean in block.mean((0, 1))]


def measure(command: list[str], folder: Path, name: str) -> Result:
    def run(seed: int, *flags: str) -> float:
        start = time.perf_counter()
        words = [*command, "--seed", str(seed), "-o", f"{name}.exr", *flags]
        ended = subprocess.run(words, cwd=folder, capture_output=True, text=True)
        if ended.returncode != 0:
            sys.exit(f"{' '.join(words)} has failed:\n{ended.stderr}")
        return time.perf_counter() - start

    stats, pictures = [], []
    for seed in range(RUNS):
        run(seed, "--stats", "stats.json")
        stats.append(json.loads((folder / "stats.json").read_text()))
        pictures.append(exr.read(folder / f"{name}.exr"))
    rates = [it["samples_per_second"] for it in stats]
    return Result(
        device=stats[0].get("device_name", stats[0]["device"]),
        samples_per_second=statistics.median(rates) if all(rates) else None,
        seconds=statistics.median(it["seconds"] for it in stats),
        # With statistics, a peer traces more than the job.
        process_seconds=run(0),
        noise=statistics.mean(noise(*pair) for pair in itertools.combinations(pictures, 2)),
        block_means=block_means(np.mean(pictures, 0)),
    )


def rivals(peers: list[str], device: str, job: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The name and the command of each way in which a peer can do a job. Cycles comes first."""
    if "cycles" in peers:
        for backend in ["cpu"] if device == "cpu" else ["cuda", "optix"]:
            command = [sys.executable, str(HERE / "run_cycles.py"), *job, "--device", backend]
            yield f"cycles-{backend}", command
            if job[0] == "render" or "diffuse" in job:
                yield f"cycles-{backend}-light-tree", [*command, "--light-tree", "--blue-noise"]
    if "mitsuba" in peers and job[0] == "render":
        yield f"mitsuba-{device}", [sys.executable, str(HERE / "run_mitsuba.py"), *job, "--device", device]


def speedup(ours: Result, peer: Result) -> float:
    """At equal noise, or for the whole job where there is none."""
    if ours.noise == 0:
        return peer.seconds / ours.seconds
    if ours.samples_per_second and peer.samples_per_second:
        return ours.samples_per_second / peer.samples_per_second * peer.noise / ours.noise
    return peer.seconds / ours.seconds * peer.noise / ours.noise


def is_alike(result: Result, reference: Result) -> bool:
    error = np.abs(np.subtract(result.block_means, reference.block_means)).sum()
    return bool(error <= MOST_PICTURE_ERROR * sum(reference.block_means))


def row(benchmark: Benchmark, ours: Result, peers: dict[str, Result]) -> tuple[list[str], float | None]:
    """A benchmark's cells, and its speed over the best peer's."""

    def rate(result: Result, other: Result) -> str:
        if result.samples_per_second and other.samples_per_second and ours.noise > 0:
            return f"{result.samples_per_second / 1e6:,.2f}"
        return f"{result.seconds:.2f} s"

    if not peers:
        return [benchmark.title, rate(ours, ours), "", "", "", f"{ours.process_seconds:.1f} s", ""], None
    reference = next(iter(peers.values()))
    if not is_alike(ours, reference):
        sys.exit(f"{benchmark.title}: Kiln's picture is over {MOST_PICTURE_ERROR:.0%} from the first peer's")
    alike = {name: peer for name, peer in peers.items() if is_alike(peer, reference)}
    figure, best = min((speedup(ours, peer), name) for name, peer in alike.items())
    whole = min(peer.process_seconds for peer in alike.values()) / ours.process_seconds
    rates = [rate(ours, peers[best]), rate(peers[best], ours)]
    return [benchmark.title, *rates, best, f"{figure:.1f}x", f"{ours.process_seconds:.1f} s", f"{whole:.1f}x"], figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kiln", type=Path, default=HERE.parents[1] / "target/release/kiln")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--peers", nargs="*", choices=["cycles", "mitsuba"], default=["cycles", "mitsuba"])
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    parser.add_argument("--smaller", type=int, help="divides each side, and the samples by twice that; 6 on a CPU")
    args = parser.parse_args()
    smaller = args.smaller or (6 if args.device == "cpu" else 1)
    args.folder.mkdir(parents=True, exist_ok=True)
    scenes.write_all(args.folder)

    columns = ["Benchmark", "Million paths a second", "The best peer's", "That peer", "At equal noise"]
    columns += ["Whole process", "Against the fastest"]
    print(f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    figures = []
    for name in args.only:
        benchmark = BENCHMARKS[name]
        size = "x".join(str(side // smaller) for side in benchmark.size)
        samples = benchmark.samples if smaller == 1 else max(4, benchmark.samples // (2 * smaller))
        job = [*benchmark.words.split(), "--size", size, "--samples", str(samples), "--bounces", "8"]
        peers = {}
        for peer, command in rivals(args.peers, args.device, job):
            stored = args.folder / f"{name}-{size}-{peer}.json"
            if not stored.exists():
                stored.write_text(json.dumps(asdict(measure(command, args.folder, stored.stem))))
            peers[peer] = Result(**json.loads(stored.read_text()))
        texels = ["--texels", "centre"] if job[0] == "bake" else []
        ours = measure([str(args.kiln.resolve()), *job, *texels, "--device", args.device], args.folder, f"{name}-kiln")
        cells, figure = row(benchmark, ours, peers)
        print(f"| {' | '.join(cells)} |", flush=True)
        figures += [figure] if figure else []
    if figures:
        print(f"| Geometric mean | | | | {statistics.geometric_mean(figures):.1f}x | | |")
    print(f"\nKiln ran on {ours.device}.")


if __name__ == "__main__":
    main()
