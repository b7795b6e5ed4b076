"""The CIEDE2000 colour difference (ISO/CIE 11664-6), whose constants these are. A difference of 1 is just visible."""

from __future__ import annotations

import cv2
import numpy as np


def to_lab(colors: np.ndarray) -> np.ndarray:
    """From a list of sRGB colours that run from 0 to 1."""
    return cv2.cvtColor(colors[None].clip(0, 1).astype(np.float32), cv2.COLOR_RGB2Lab)[0]


def delta_e(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between two lists of CIELAB colours."""
    light, a, b = np.stack([first, second]).astype(float).transpose(2, 0, 1)
    a = a * (1.5 - _vividness(np.hypot(a, b).mean(axis=0)) / 2)
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a))
    turn = (hue[1] - hue[0] + 180) % 360 - 180
    mean_chroma, mean_hue, off_gray = chroma.mean(axis=0), (hue[0] + turn / 2) % 360, (light.mean(axis=0) - 50) ** 2
    waves = ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.2, 4, -63))
    hue_weight = 1 + sum(size * np.cos(np.radians(rate * mean_hue + phase)) for size, rate, phase in waves)

    lighter = (light[1] - light[0]) / (1 + 0.015 * off_gray / np.sqrt(20 + off_gray))
    richer = (chroma[1] - chroma[0]) / (1 + 0.045 * mean_chroma)
    turned = 2 * np.sqrt(chroma.prod(axis=0)) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * mean_chroma * hue_weight)
    blues = -2 * _vividness(mean_chroma) * np.sin(np.radians(60 * np.exp(-(((mean_hue - 275) / 25) ** 2))))
    return np.sqrt(lighter**2 + richer**2 + turned**2 + blues * richer * turned)


def _vividness(chroma: np.ndarray) -> np.ndarray:
    return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))
