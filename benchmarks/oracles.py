"""The oracles on real editors' outputs, and on faults made from the same files: python -m benchmarks.oracles"""

from __future__ import annotations

import io
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier.imaging.masks import Mask, convert_mask
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.oracles import OracleInput, OracleSpec, run_oracle

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
REMOVALS = {"lama_rocket": "white", "lama_street": "white", "imagen2_volleyball": "white"}
REPLACEMENTS = {
    "sd15_kitchen": "white",
    "sd15_refonly": "white",
    "imaginairy_bench": "white",
    "brushnet_cake": "black",
    "imagen3_fruit": "white",
    "dalle2_overalls_1": "transparent",
    "nova_canvas_tshirt": "black",
}
PHOTOS = ("mies.png", "night.png", "guitar.png", "city.png", "dog.png", "canyon.jpg", "dish.jpg", "jellyfish.jpg")


class Trial(NamedTuple):
    kind: str
    file: str
    spec: dict[str, Any]
    source: np.ndarray
    candidate: np.ndarray
    area: np.ndarray | None = None
    targets: tuple[tuple[str, tuple[int, int, int, int]], ...] = ()


def edit(folder: str, convention: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    source, candidate, mask = (
        load_picture(next((DATA / "edits" / folder).glob(f"{role}.*"))) for role in ("source", "candidate", "mask")
    )
    return (
        source.rgb8(),
        candidate.pixels,
        convert_mask(mask, source.size, convention=convention, fit="scale").requested,
    )


def photos() -> Iterator[tuple[str, np.ndarray]]:
    for name in PHOTOS:
        yield name, cv2.resize(load_picture(DATA / "photos" / name).rgb8(), (576, 576), interpolation=cv2.INTER_AREA)


def paste(source: np.ndarray, fill: Any, area: np.ndarray) -> np.ndarray:
    return np.where(area[..., None], fill, source).clip(0, 255).astype(np.uint8)


def blurred(rgb: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(rgb, (0, 0), sigma)


def jpeg(rgb: np.ndarray, quality: int = 85) -> np.ndarray:
    Image.fromarray(rgb).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(buffer))


def background_removal() -> Iterator[Trial]:
    source, cut, background = edit("rembg_tiger", "transparent")
    alpha = cut[..., 3]
    yield Trial("real cut-out, against a hard mask", "rembg_tiger", {}, source, cut, background)
    wide = cv2.dilate(alpha, np.ones((5, 5), np.uint8))
    holed, specked = cut.copy(), cut.copy()
    holed[400:412, 500:512, 3], specked[40:52, 40:52, 3] = 0, 255
    for kind, candidate in {
        "real cut-out": cut,
        "alpha lost": cut[..., :3],
        "12 px hole": holed,
        "12 px leftover": specked,
        "2 px of old background": np.dstack([source, wide]),
        "2 px green matte": np.dstack([paste(source, (0, 255, 0), background), wide]),
    }.items():
        yield Trial(kind, "rembg_tiger", {}, source, candidate, 255 - alpha)


def object_removal() -> Iterator[Trial]:
    for folder, convention in (REMOVALS | REPLACEMENTS).items():
        source, candidate, area = edit(folder, convention)
        candidate = candidate[..., :3]
        if folder not in REMOVALS:
            yield Trial("real replacement by another object", folder, {}, source, candidate, area)
            continue
        upper = area & (np.arange(len(area))[:, None] < np.percentile(np.nonzero(area)[0], 25))
        small = cv2.resize(source, None, fx=1 / 12, fy=1 / 12, interpolation=cv2.INTER_AREA)
        for kind, result in {
            "real removal": candidate,
            "real removal, JPEG 85": jpeg(candidate),
            "no-op, JPEG 85": jpeg(source),
            "a quarter left": paste(candidate, source, upper),
            "30% ghost": paste(candidate, 0.3 * source + 0.7 * candidate, area),
            "darkened": paste(source, source * 0.6, area),
            "mean colour fill": paste(source, source[~area].mean(axis=0), area),
            "black fill, JPEG 85": jpeg(paste(source, 0, area)),
            "blur 4": paste(source, blurred(source, 4), area),
            "blur 15": paste(source, blurred(source, 15), area),
            "mosaic 12": paste(source, cv2.resize(small, area.shape[::-1], interpolation=cv2.INTER_NEAREST), area),
        }.items():
            yield Trial(kind, folder, {}, source, result, area)
    _, cut, background = edit("rembg_tiger", "transparent")
    tiger = cv2.resize(np.dstack([cut[..., :3], ~background * np.uint8(255)]), (576, 576))
    area = tiger[..., 3] > 200
    for name, photo in photos():
        source = paste(photo, tiger[..., :3], area)
        yield Trial("pasted object, true background back", name, {}, source, photo, area)
        yield Trial("pasted object, 30% ghost", name, {}, source, paste(photo, 0.3 * source + 0.7 * photo, area), area)
        yield Trial("pasted object, blur 15", name, {}, source, paste(photo, blurred(source, 15), area), area)


def outpaint() -> Iterator[Trial]:
    spec = {"canvas": [576, 576], "offset": [64, 64], "channel_tolerance": 48, "max_changed_fraction": 0.01}
    for name, photo in photos():
        source, margins = photo[64:-64, 64:-64], ((64, 64), (64, 64), (0, 0))
        new = np.pad(np.zeros(source.shape[:2], bool), 64, constant_values=True)
        barred = photo.copy()
        barred[:, -8:] = 255
        for kind, candidate in {
            "the true surroundings": photo,
            "gray padding": paste(photo, 128, new),
            "8 px white bar": barred,
            "stretched edge": np.pad(source, margins, "edge"),
            "stretched edge, JPEG 85": jpeg(np.pad(source, margins, "edge")),
            "mirrored": np.pad(source, margins, "reflect"),
            "blurred enlargement": paste(photo, blurred(cv2.resize(source, (576, 576)), 12), new),
        }.items():
            yield Trial(kind, name, spec, source, candidate)


def seam() -> Iterator[Trial]:
    for folder, convention in (REMOVALS | REPLACEMENTS).items():
        source, candidate, area = edit(folder, convention)
        candidate = candidate[..., :3]
        yield Trial("as the editor returned it", folder, {}, source, candidate, area)
        yield Trial("original pasted back", folder, {}, source, paste(source, candidate, area), area)
        yield Trial("pasted back, 12 levels darker", folder, {}, source, paste(source, candidate - 12.0, area), area)


def lettered(photo: np.ndarray, text: str, size: int = 28) -> np.ndarray:
    image = Image.fromarray(photo[:192, :384])
    draw = ImageDraw.Draw(image)
    draw.rectangle((40, 60, 300, 110), "white")
    draw.text((52, 85), text, "black", ImageFont.load_default(size), "lm")
    return np.asarray(image)


def restyle() -> Iterator[Trial]:
    spec = {"logos": {"mark": [44, 62, 200, 108]}}
    for name, photo in photos():
        source = lettered(photo, "NORTH 42")
        for kind, candidate in {
            "painted": cv2.stylization(source),
            "inverted": 255 - source,
            "logo gone": cv2.stylization(photo[:192, :384].copy()),
            "other lettering": lettered(photo, "SOUTH 17"),
            "moved 12 px": np.roll(source, 12, axis=1),
        }.items():
            yield Trial(kind, name, spec, source, candidate)
    source, candidate, _ = edit("sd15_refonly", "white")
    face = {"logos": {"face": [230, 90, 400, 260]}}
    yield Trial("real repaint, the dog's face as the mark", "sd15_refonly", face, source, candidate)
    source, candidate, _ = edit("sd15_kitchen", "white")
    yield Trial("real repaint, that face replaced", "sd15_kitchen", face, source, candidate)
    source, candidate, _ = edit("comfy_flux_fill", "transparent")
    yield Trial("real edit that lost a row", "comfy_flux_fill", {}, source, candidate)


def text() -> Iterator[Trial]:
    plate = (("plate", (40, 60, 300, 110)),)
    for name, photo in photos():
        source = lettered(photo, "KD51 XRT 884")
        for kind, spec, candidate in (
            ("required, present, JPEG 60", {"required": "KD51 XRT 884"}, jpeg(source, 60)),
            ("required, one wrong character", {"required": "KD51 XRT 834"}, source),
            ("required, 8 px type", {"required": "KD51 XRT 884"}, lettered(photo, "KD51 XRT 884", 8)),
            ("forbidden, gone", {"forbidden": "KD51 XRT 884"}, lettered(photo, "")),
            ("protected, rewritten", {"protected": [plate[0][1]]}, lettered(photo, "WB07 MAC 219")),
        ):
            yield Trial(kind, name, spec, source, candidate)
        for sigma in (2, 4, 10):
            yield Trial(f"target, blur {sigma}", name, {}, source, blurred(source, sigma), targets=plate)
    source, candidate, area = edit("imagen2_volleyball", "white")
    number = {"protected": [(345, 378, 412, 432)]}
    yield Trial("real edit, shirt number protected", "imagen2_volleyball", number, source, candidate, area)
    street = load_picture(DATA / "photos" / "night.png").rgb8()
    signless = street.copy()
    signless[345:376, 355:472] = blurred(street, 6)[345:376, 355:472]
    yield Trial("real signs, all protected, JPEG 85", "night.png", {"protected": "all"}, street, jpeg(street))
    yield Trial("real signs, all protected, one blurred", "night.png", {"protected": "all"}, street, signless)
    yield Trial("real sign, forbidden, blurred", "night.png", {"forbidden": "KRYOLAN"}, street, signless)


def levels(area: np.ndarray) -> np.ndarray:
    return area * np.uint8(255) if area.dtype == np.bool_ else area


def main() -> None:
    """Name oracles as arguments to run only those and see every trial."""
    for trials in (background_removal, object_removal, outpaint, seam, restyle, text):
        name = trials.__name__
        if sys.argv[1:] and name not in sys.argv:
            continue
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for trial in trials():
            mask = None if trial.area is None else Mask(levels(trial.area), "mask")
            given = OracleInput(
                source=trial.source, candidate=trial.candidate, candidate_sha256="", mask=mask, targets=trial.targets
            )
            result = run_oracle(OracleSpec.model_validate({"name": name, **trial.spec}), given)
            counts[trial.kind][result.status] += 1
            if sys.argv[1:]:
                figures = {measure.rule: round(measure.value, 3) for measure in result.measures if measure.value}
                print(trial.file, trial.kind, result.status, figures | result.evidence, result.message, sep=" | ")
        print(f"\n| `{name}` | PASS | REVIEW | FAIL | ERROR |\n|---|---|---|---|---|")
        for kind, count in counts.items():
            print("|", kind, *(f"| {count[status]}" for status in ("PASS", "REVIEW", "FAIL", "ERROR")), "|")


if __name__ == "__main__":
    main()
