"""An oracle that quotes the picture in all of its words, and declares none of them."""

from pixelfence.verifier.oracles import LabelledBox, Oracle, OracleVerdict


class Quoting(Oracle):
    crash: bool = False

    def judge(self, given):
        if self.crash:
            raise ValueError("Jane Roe is no number")
        return OracleVerdict(
            outcome="fail",
            message="it says Jane Roe",
            boxes=[LabelledBox(label="Jane Roe", bbox=(1, 1, 9, 9))],
            evidence={"read": ["Jane Roe"], "lines": 1},
            notes=["Jane Roe is faint"],
        )
