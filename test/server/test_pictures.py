"""shape_thumbnail()."""

import io

import numpy as np
import psycopg
import pytest
from PIL import Image
from solids import TURN, box, cylinder, placed, wedge
from support import off_file, value


def picture(db, mesh, size=256):
    png = value(db, "SELECT shape_thumbnail(%b, %s)", mesh, size)
    return np.asarray(Image.open(io.BytesIO(png))).astype(int)


@pytest.mark.parametrize("size", [16, 99, 256, 700])
def test_it_fills_its_frame_with_soft_edges(db, size):
    pixels = picture(db, placed(wedge()), size)
    alpha = pixels[..., 3]

    assert pixels.shape == (size, size, 4)
    assert max(alpha.any(0).mean(), alpha.any(1).mean()) > 0.88
    assert np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]]).max() < 255
    assert ((alpha > 0) & (alpha < 255)).sum() > size / 2


def test_a_cube_shows_three_faces_in_three_shades(db):
    pixels = picture(db, placed(box(1, 1, 1)))
    shades = np.bincount(pixels[pixels[..., 3] == 255][:, 0] // 4)
    assert (shades > 0.1 * shades.sum()).sum() == 3


@pytest.mark.parametrize("matrix", [np.eye(3), np.eye(3)[[2, 0, 1]], np.eye(3)[[1, 2, 0]], TURN])
def test_a_plate_is_not_seen_edge_on(db, matrix):
    assert (picture(db, placed(cylinder(48, 10, 0.1), matrix))[..., 3] > 0).mean() > 0.35


def test_winding_units_and_place_do_not_show(db):
    vertices, faces = wedge()
    other = off_file(1000 * vertices + 1e5, [face[::-1] for face in faces])
    assert np.abs(picture(db, other) - picture(db, placed(wedge()))).mean() < 0.1


def test_the_size_is_limited(db, solid):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="between 16 and 2048"):
        picture(db, solid, 2049)
