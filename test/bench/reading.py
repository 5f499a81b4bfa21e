"""Large files: our readers beside assimp, and how time and memory grow."""

import re
from pathlib import Path

import numpy as np
from collection import Connection, Model
from extraction import time_import
from measure import Statement, print_heading, print_row
from numpy.typing import NDArray

MILLION = 1_000_000


def bumpy_ring(triangles: int) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    side = int((triangles / 2) ** 0.5)
    u, v = np.mgrid[:side, :side] * 2 * np.pi / side
    tube = 1 + 0.2 * np.sin(7 * u) * np.cos(5 * v)
    reach = 3 + tube * np.cos(v)
    points = np.stack([1.3 * reach * np.cos(u), reach * np.sin(u), tube * np.sin(v)], axis=2)
    a = np.arange(side * side).reshape(side, side)
    b, d = np.roll(a, 1, 0), np.roll(a, 1, 1)
    faces = np.stack([a, b, np.roll(b, 1, 1), a, np.roll(b, 1, 1), d], axis=2)
    return points.reshape(-1, 3).astype(np.float32), faces.reshape(-1, 3).astype(np.int32)


def write(name: str, triangles: int) -> bytes:
    points, faces = bumpy_ring(triangles)

    def lines(pattern: str, rows: NDArray[np.float32] | NDArray[np.int32]) -> bytes:
        return ((pattern * len(rows)) % tuple(rows.ravel().tolist())).encode()

    def padded(before: int, rows: NDArray[np.float32] | NDArray[np.int32], after: int) -> bytes:
        body = np.ascontiguousarray(rows.reshape(len(faces), -1)).view(np.uint8)
        return np.pad(body, ((0, 0), (before, after)), constant_values=3 * (before == 1)).tobytes()

    if name == "binary.stl":
        return bytes(80) + len(faces).to_bytes(4, "little") + padded(12, points[faces], 2)
    if name == "text.stl":
        facet = "facet normal 0 0 1\nouter loop\n" + "vertex %e %e %e\n" * 3 + "endloop\nendfacet\n"
        return b"solid\n" + lines(facet, points[faces]) + b"endsolid\n"
    if name == "text.obj":
        return lines("v %f %f %f\n", points) + lines("f %d %d %d\n", faces + 1)

    header = f"""ply
format {"ascii" if name == "text.ply" else "binary_little_endian"} 1.0
element vertex {len(points)}
property float x
property float y
property float z
element face {len(faces)}
property list uchar int vertex_indices
end_header
"""
    if name == "binary.ply":
        return header.encode() + points.tobytes() + padded(1, faces, 0)
    header = f"OFF\n{len(points)} {len(faces)} 0\n" if name == "text.off" else header
    return header.encode() + lines("%f %f %f\n", points) + lines("3 %d %d %d\n", faces)


def worker_megabytes(connection: Connection) -> float:
    backend = connection.info.backend_pid
    (worker,) = Path(f"/proc/{backend}/task/{backend}/children").read_text().split()
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())[0]) / 1000


def report(connection: Connection) -> None:
    info = Statement(connection, "SELECT shape_mesh_info($1)")
    send = Statement(connection, "SELECT length($1::bytea)")
    print_heading("A million triangles", "assimp ms", "ours ms", "sending ms", "speed-up")
    for name in ("binary.stl", "text.stl", "text.off", "text.obj", "binary.ply", "text.ply"):
        mesh = write(name, MILLION)
        theirs = min(time_import(mesh, Model(Path(name), name, None)) for _ in range(3))
        ours, sending = (min(call.run(mesh)[0] for _ in range(3)) for call in (info, send))
        figures = (theirs, ours - sending, sending)
        print_row([name, *(f"{ms:.0f}" for ms in figures), f"{theirs / (ours - sending):.1f}"])

    extract = Statement(connection, "SELECT shape_extract($1)")
    print_heading("The default descriptor of a binary STL", "s", "worker MB")
    for millions in (1, 3, 10):
        elapsed = extract.run(write("binary.stl", millions * MILLION))[0] / 1000
        print_row(
            [
                f"{millions} million triangles",
                f"{elapsed:.2f}",
                f"{worker_megabytes(connection):.0f}",
            ]
        )
