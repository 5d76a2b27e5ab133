"""Ray queries on the host, and on tensors that stay on a GPU."""

import dataclasses
from typing import Any

import numpy as np
import pytest
from conftest import need_gpu, square

import kiln

DOWN = (0, 0, -2)


def test_hits_have_the_closed_form(device: str) -> None:
    queries = kiln.RayQueries(square(), device=device)
    origins = [[[0.5, -0.5, 4], [3, 0, 4]]]
    hits = queries.surfaces(origins, DOWN)
    assert hits.t.tolist() == [[2, np.inf]]
    assert (hits.object.tolist(), hits.triangle.tolist()) == ([[0, -1]], [[0, -1]])
    found = [it[0, 0].tolist() for it in (hits.barycentric, hits.position, hits.geometric_normal, hits.uv)]
    assert found == [[0.5, 0.25], [0.5, -0.5, 0], [0, 0, 1], [0.75, 0.75]]
    assert np.array_equal(queries.closest_hits(origins, DOWN).t, hits.t)
    bounded = queries.any_hits((0, 0, 4), DOWN, min_t=[0, 0, 2.5], max_t=[3, 1.5, 9])
    assert bounded.tolist() == [True, False, False]
    assert queries.closest_hits(np.empty((0, 3)), DOWN).barycentric.shape == (0, 2)


def scattered(count: int) -> np.ndarray:
    """Give rays whose numbers every float type holds."""
    rays = np.random.default_rng(1).uniform(-1, 1, (count, 6)) + np.array([0, 2, 1, 0, -0.5, 0])
    return rays.astype(np.float16).astype(np.float32)


def assert_same(found: kiln.Hits, wanted: kiln.Hits, to_host: Any = np.asarray) -> None:
    for field in dataclasses.fields(wanted):
        assert np.array_equal(to_host(getattr(found, field.name)), getattr(wanted, field.name)), field.name


def test_any_layout_and_float_type_gives_the_same_hits() -> None:
    queries, rays = kiln.RayQueries(kiln.Scene.example()), scattered(200)
    wanted = queries.closest_hits(rays[:, :3], rays[:, 3:])
    assert 50 < (wanted.object >= 0).sum() < 200
    unaligned = np.frombuffer(b"\0" + rays.tobytes(), np.float32, offset=1).reshape(-1, 6)
    typed = [rays.astype(it) for it in (np.float16, np.float64, np.longdouble, ">f4")]
    for other in [*typed, unaligned, np.asfortranarray(rays), rays[::-1].copy()[::-1]]:
        assert_same(queries.closest_hits(other[:, :3], other[:, 3:]), wanted)


def test_unaligned_vertices_are_taken() -> None:
    corners = np.frombuffer(b"\0" + np.eye(3, dtype=np.float32).tobytes(), np.float32, offset=1).reshape(3, 3)
    assert np.array_equal(kiln.Scene.from_arrays(corners, [[0, 1, 2]]).bounds, [[0, 0, 0], [1, 1, 1]])


@pytest.fixture
def on_gpu() -> tuple[kiln.RayQueries, np.ndarray, kiln.Surfaces]:
    need_gpu()
    scene, rays = kiln.Scene.example(), scattered(100_000)
    wanted = kiln.RayQueries(scene, device="cpu").surfaces(rays[:, :3], rays[:, 3:], max_t=3.0)
    return kiln.RayQueries(scene, device="cuda"), rays, wanted


def test_torch_tensors_stay_on_the_gpu_in_order_with_their_stream(on_gpu: tuple[Any, ...]) -> None:
    torch = pytest.importorskip("torch")
    queries, rays, wanted = on_gpu
    source = torch.from_numpy(rays).cuda()
    for other in [source.half(), source.double().requires_grad_(), source.T.contiguous().T]:
        hits = queries.surfaces(other[:, :3], other[:, 3:], max_t=3.0)
        assert (hits.t.is_cuda, hits.object.dtype) == (True, torch.int32)
        assert_same(hits, wanted, lambda it: it.cpu().numpy())
    for stream in [torch.cuda.default_stream(), torch.cuda.Stream()]:
        late, limit = torch.zeros_like(source), torch.full((len(rays),), 3.0, device="cuda")
        floor = torch.zeros_like(limit)
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(400_000_000)
            late.copy_(source)
            assert not stream.query()
            found = queries.any_hits(late[:, :3], late[:, 3:], min_t=floor, max_t=limit)
            assert np.array_equal(found.cpu().numpy(), wanted.object >= 0)
    assert queries.closest_hits((0.1, 5, 0.75), source.new_tensor([0, -1, 0])).object.item() >= 0
    assert queries.any_hits(source[:0, :3], source[:0, 3:]).shape == (0,)
    with pytest.raises(kiln.SettingsError, match="on the CPU"):
        kiln.RayQueries(square(), device="cpu").any_hits(source[:, :3], source[:, 3:])


def test_cupy_arrays_stay_on_the_gpu_in_order_with_their_stream(on_gpu: tuple[Any, ...]) -> None:
    cupy = pytest.importorskip("cupy")
    queries, rays, wanted = on_gpu
    source = cupy.asarray(rays)
    for other in [source.astype(cupy.float64), cupy.asfortranarray(source), source[::-1].copy()[::-1]]:
        hits = queries.surfaces(other[:, :3], other[:, 3:], max_t=3.0)
        assert isinstance(hits.t, cupy.ndarray)
        assert_same(hits, wanted, cupy.asnumpy)
    wait = cupy.RawKernel(
        'extern "C" __global__ void w() { long long t = clock64(); while (clock64() - t < 4e8); }', "w"
    )
    late, limit = cupy.zeros_like(source), cupy.full(len(rays), 3.0, cupy.float32)
    floor = cupy.zeros_like(limit)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        wait((1,), (1,), ())
        late[...] = source
        assert not stream.done
        found = queries.any_hits(late[:, :3], late[:, 3:], min_t=floor, max_t=limit)
        assert np.array_equal(found.get(), wanted.object >= 0)
