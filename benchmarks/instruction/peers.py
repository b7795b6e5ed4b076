"""Two peers. Each gives one figure for a pair, in which higher is worse."""

from __future__ import annotations

import cv2
import numpy as np

_RATIO = 0.75  # Lowe's test
_FEWEST_MATCHES = 4


def sift_aligned(source: np.ndarray, candidate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The candidate on the source by SIFT and an affine fit, or only resized, and the pixels that it covers."""
    size, sift = source.shape[1::-1], cv2.SIFT.create()
    candidate = cv2.resize(candidate, size, interpolation=cv2.INTER_AREA)
    (to, wanted), (start, offered) = (
        sift.detectAndCompute(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), None) for rgb in (source, candidate)
    )
    nearest = cv2.BFMatcher().knnMatch(offered, wanted, k=2) if len(to) > 1 and len(start) > 1 else []
    matches = [best for best, second in nearest if best.distance < _RATIO * second.distance]
    matrix = None
    if len(matches) >= _FEWEST_MATCHES:
        ends = np.float32([(start[match.queryIdx].pt, to[match.trainIdx].pt) for match in matches])
        matrix = cv2.estimateAffine2D(ends[:, 0].copy(), ends[:, 1].copy())[0]
    matrix = np.eye(2, 3) if matrix is None else matrix
    covered = cv2.warpAffine(np.full(source.shape[:2], 255, np.uint8), matrix, size) == 255
    return cv2.warpAffine(candidate, matrix, size), covered


def peer_scores(source: np.ndarray, candidate: np.ndarray, protected: np.ndarray) -> dict[str, float]:
    aligned, covered = sift_aligned(source, candidate)
    judged = protected & covered if (protected & covered).any() else protected
    error = np.square(source[judged].astype(float) - aligned[judged]).mean()
    return {
        "SIFT, affine, masked PSNR": float(10 * np.log10(max(error, 1e-9) / 255**2)),
        "FLIP after that alignment": float(flip_map(source, aligned)[judged].mean()),
    }


def flip_map(source: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    import flip_evaluator

    errors = flip_evaluator.evaluate(source / np.float32(255), candidate / np.float32(255), "LDR", applyMagma=False)[0]
    return errors.reshape(source.shape[:2])


def best_threshold(clean: list[float], damaged: list[float]) -> float:
    """In hindsight: the lowest that gets the most verdicts right. A figure above it fails."""
    return max(sorted(clean + damaged), key=lambda cut: sum(s <= cut for s in clean) + sum(s > cut for s in damaged))
