"""What the agent sees, as an array and as the two pictures that a model gets."""

import cv2
import numpy as np

from ..core.pictures import Image
from .world import CELLS, GOAL, SIGHT, SIZE, Sight, bits

FREE, CAR, AGENT, TARGET, UNSEEN = range(5)
_BGR = np.array(
    [(255, 255, 255), (30, 30, 225), (225, 90, 20), (50, 170, 30), (150, 150, 150)], np.uint8
)
WIDE_SIZE_PX = (1025, 1025)  # a whole number of pixels a cell, and a megapixel, as in the paper
_CLOSE_CELL_PX, _CLOSE_COLUMNS, _MARGIN_PX = 78, 5, 70


def codes(sight: Sight) -> Image:
    """Return an array with a code for each cell: FREE, CAR, AGENT, TARGET or UNSEEN."""
    grid = np.full((SIZE, SIZE), UNSEEN, np.uint8)
    for cell in CELLS:
        if (bit := bits([cell], sight.time)) & sight.known:
            grid[cell] = CAR if bit & sight.cars else FREE
    grid[GOAL] = CAR if grid[GOAL] == CAR else TARGET
    grid[sight.agent] = AGENT
    return grid


def _enlarged(grid: Image, cell_px: int) -> Image:
    picture = _BGR[grid].repeat(cell_px, 0).repeat(cell_px, 1)
    picture[::cell_px] = picture[:, ::cell_px] = 200
    return picture


def wide(sight: Sight) -> Image:
    """Draw the whole grid as the agent sees it, as a BGR image."""
    return _enlarged(codes(sight), WIDE_SIZE_PX[0] // SIZE)


def close_up(sight: Sight) -> Image:
    """Draw the cells near the agent, labelled with their offsets from it.

    The picture reaches from the row above the agent to the last row that the agent can see.
    """
    row, column = sight.agent
    rows = range(max(row - 1, 0), min(row + SIGHT + 1, SIZE))
    columns = range(max(column - _CLOSE_COLUMNS, 0), min(column + _CLOSE_COLUMNS + 1, SIZE))
    cells = _enlarged(codes(sight)[np.ix_(rows, columns)], _CLOSE_CELL_PX)
    picture = np.pad(cells, ((_MARGIN_PX, 0), (_MARGIN_PX, 0), (0, 0)), constant_values=240)

    def label(offset: int, x: int, y: int) -> None:
        cv2.putText(
            picture,
            f"{offset:+}" if offset else "0",
            (x, y),
            cv2.FONT_HERSHEY_SIMPLEX,
            1,
            (0, 0, 0),
            2,
        )

    for n, each in enumerate(rows):
        label(each - row, 8, _MARGIN_PX + n * _CLOSE_CELL_PX + 50)
    for n, each in enumerate(columns):
        label(each - column, _MARGIN_PX + n * _CLOSE_CELL_PX + 22, 50)
    return picture
