"""The colour of a glowing body."""

from __future__ import annotations

import numpy as np

from .signals import LUMINANCE

_NANOMETRES = np.arange(380.0, 781.0, 5)
# The CIE 1931 observer as sums of lobes: each has a height, a centre and a width on either side.
# Wyman, Sloan and Shirley, "Simple Analytic Approximations to the CIE XYZ Color Matching
# Functions", 2013.
_LOBES = (
    ((1.056, 599.8, 37.9, 31.0), (0.362, 442.0, 16.0, 26.7), (-0.065, 501.1, 20.4, 26.2)),
    ((0.821, 568.8, 46.9, 40.5), (0.286, 530.9, 16.3, 31.1)),
    ((1.217, 437.0, 11.8, 36.0), (0.681, 459.0, 26.0, 13.8)),
)
_XYZ_TO_RGB = ((3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.2040, 1.0570))
_RADIATION_CONSTANT = 1.4388e7  # the second, in nanometres times kelvin


def blackbody(kelvin: float) -> tuple[float, ...]:
    """Linear red, green and blue with a luminance of 1, as Blender's node gives them."""
    waves = _NANOMETRES
    spectrum = waves**-5 / np.expm1(_RADIATION_CONSTANT / (waves * min(max(kelvin, 800), 12000)))
    xyz = [
        sum(
            height * spectrum @ np.exp(-0.5 * ((waves - at) / np.where(waves < at, low, high)) ** 2)
            for height, at, low, high in lobes
        )
        for lobes in _LOBES
    ]
    color = np.dot(_XYZ_TO_RGB, xyz).clip(0)
    return tuple((color / np.dot(color, LUMINANCE[:3])).tolist())
