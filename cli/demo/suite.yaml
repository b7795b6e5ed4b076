# The suite of `pixelfence demo`.
schema_version: 1
name: demo
boundaries: [service, composite, export]
evidence: full # the scene is drawn, so the report may show the video's exposed frames

# Stated once for all cases. {attempt} is found by looking at the folders.
contract: exact
operation: object_removal
source: scene/source.png
mask: scene/mask.png
artifacts: releases/{release}/{case}/{attempt}/{boundary}.png

cases:
  - {id: remove-cup, tiers: [pr]}
  - {id: logo-redrawn, tiers: [pr]}
  - {id: no-op, tiers: [pr]}
  - {id: alpha-lost}
  - {id: retried}
  - {id: healed-then-broken}
  - {id: drift-only, contract: drift}
  - {id: logo-under-drift, contract: drift}
  - id: blur-plate
    operation: anonymization
    source: scene/street.mp4
    targets: scene/plates.csv
    artifacts: releases/{release}/{case}/{attempt}/{boundary}.mp4
  - id: make-cup-green # an editor that takes a sentence, and returns the whole picture at its own size
    operation: recolor
    contract: instruction
    source: scene/photo.png
    mask: {boxes: [[120, 226, 292, 376]]}
