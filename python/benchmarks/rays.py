"""Times closest hits: `rays.py MESH [RAYS]`. It takes trimesh with embreex, or PyTorch with a GPU, if they are there.

The rays start anywhere in the mesh's box, and go any way. Each figure is the median of five calls.
"""

import importlib.util
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

import kiln


def report(name: str, count: int, call: Callable[[], object]) -> None:
    seconds = []
    for _ in range(6):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    print(f"{name:40} {count / statistics.median(seconds[1:]) / 1e6:9.2f} million rays a second")


def main(path: str, count: int) -> None:
    scene = kiln.Scene.load(path)
    low, high = scene.bounds
    random = np.random.default_rng(0)
    origins = random.uniform(low, high, (count, 3)).astype(np.float32)
    directions = random.standard_normal((count, 3), np.float32)
    if len(kiln.devices()) > 1 and importlib.util.find_spec("torch"):
        import torch

        queries = kiln.RayQueries(scene, device="cuda")
        tensors = [torch.from_numpy(it).cuda() for it in (origins, directions)]
        report("Kiln, PyTorch tensors", count, lambda: queries.closest_hits(*tensors))
        report("Kiln, NumPy arrays through a GPU", count, lambda: queries.closest_hits(origins, directions))
        return
    for threads in [1, None]:
        queries = kiln.RayQueries(scene, device="cpu", threads=threads, opaque=True)
        report(f"Kiln, {threads or 'all'} threads", count, lambda it=queries: it.closest_hits(origins, directions))
    if importlib.util.find_spec("embreex"):
        import trimesh
        from trimesh.ray.ray_pyembree import RayMeshIntersector

        embree = RayMeshIntersector(trimesh.load(path, force="mesh", process=False))
        report("trimesh with Embree, the triangles alone", count, lambda: embree.intersects_first(origins, directions))
        agreeing = (embree.intersects_first(origins, directions) >= 0) == queries.any_hits(origins, directions)
        print(f"they agree on whether {agreeing.mean():.4%} of the rays hit")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 1 << 20)
