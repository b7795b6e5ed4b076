"""Read what a report holds without a browser, as anyone who is sent one could."""

import base64
import json
import re
import zlib

import numpy as np

from tests import footage

HOSTILE = "</script><img src=x onerror=alert(1)><!-- 'a' $(b) & #c"
PICTURES = ("source", "candidate", "stored_source", "stored_candidate", "delta", "failing", "drift")


def photograph():
    """Large and smooth enough to be aligned, with room to be painted brighter."""
    return footage.texture(1, 320, 240) // 2


class Contents:
    def __init__(self, folder):
        html = (folder / "report.html").read_text()
        data = dict(re.findall(r'<script type="application/json" id="([^"]+)">(.*?)</script>', html, re.DOTALL))
        self.overview = json.loads(data.pop("overview"))
        del data["terms"]
        self.bundles = {int(name.removeprefix("bundle-")): json.loads(text) for name, text in data.items()}
        for file in folder.glob("report-files/*.js"):
            self.bundles[int(file.stem)] = json.loads(file.read_text().partition(",")[2].rstrip(");\n"))
        self.texts = [text for texts in self.bundles.values() for text in texts]
        self.everything = html + "".join(self.texts)

    def text(self, reference):
        return self.bundles[reference[0]][reference[1]]

    def page(self, case=None):
        return json.loads(self.text(next(row for row in self.overview["rows"] if case in {None, row["id"]})["page"]))

    def view(self, case=None, boundary=-1):
        return self.page(case)["exhibits"][-1][boundary]["view"]

    def views(self, case=None):
        for exhibit in (exhibit for attempt in self.page(case)["exhibits"] for exhibit in attempt):
            yield exhibit["view"]
            yield from (frame["view"] for frame in exhibit["frames"] if "view" in frame)

    def shown(self, case=None):
        """Every box of which the report holds samples, or a map made from samples."""
        layers = [view[name] for view in self.views(case) for name in PICTURES if name in view]
        return {tuple(patch["box"]) for layer in layers for patch in layer["patches"]}

    def samples(self, layer, index=0):
        patch = layer["patches"][index]
        kind = np.dtype(f"<u{layer['depth'] // 8}")
        columns = -(-(patch["box"][2] - patch["box"][0]) // patch["step"])

        def unpack(reference):
            steps = np.frombuffer(zlib.decompress(base64.b64decode(self.text(reference))), kind)
            return steps.reshape(-1, columns, layer["channels"]).cumsum(axis=1, dtype=kind)

        return unpack(patch["data"]) + (unpack(patch["base"]) if "base" in patch else kind.type(0))

    def blobs(self):
        """Everything that is not a case's record, decoded: JPEG thumbnails and deflated samples."""
        return [base64.b64decode(text) for text in self.texts if not text.startswith("{")]
