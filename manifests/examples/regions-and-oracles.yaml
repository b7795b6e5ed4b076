# yaml-language-server: $schema=../suite.schema.json
# A strict region, oracles, and a thumbnail. The files are those that `pixelfence demo` writes. From the checkout:
#   pixelfence run manifests/examples/regions-and-oracles.yaml --release demo-1    (PASS)
#   pixelfence run manifests/examples/regions-and-oracles.yaml --release demo-2    (FAIL)
schema_version: 1
name: regions-and-oracles

boundaries:
  - service
  - {name: composite, gate: block} # an earlier boundary only reports, unless it has a gate
  - export
  # A boundary that rescales on purpose brings a source and a mask of its own size, or says `compare: false`.
  # The demo makes no thumbnails, so its full-size files stand in for all three.
  - name: thumbnail
    source: ../../pixelfence-demo/scene/source.png
    mask: ../../pixelfence-demo/scene/mask.png

contracts:
  # So loose that a redrawn logo fits inside it.
  lenient: {channel_tolerance: 8, max_protected_fraction: 0.01, min_requested_fraction: 0.2}

# Stated once for all cases.
contract: lenient
source: ../../pixelfence-demo/scene/source.png
mask: ../../pixelfence-demo/scene/mask.png
artifacts:
  "*": ../../pixelfence-demo/releases/{release}/{case}/1/{boundary}.png # every boundary that is not named here
  thumbnail: ../../pixelfence-demo/releases/{release}/{case}/1/export.png

cases:
  # No pixel of the logo may change, whatever the contract lets through elsewhere.
  - id: logo-redrawn
    strict_regions:
      - {name: logo, box: [436, 240, 562, 340]} # left, top, right, bottom

  # Changed pixels do not prove a good edit. An oracle judges the task itself: here, that the fill belongs to the picture.
  - id: remove-cup
    oracles: [blend]

  # With no mask there is no containment check, and the oracles decide alone: here, that size and alpha are kept.
  - id: alpha-lost
    mask: none
    oracles:
      - {name: restyle, size: same, alpha: same, min_restyled_fraction: 0}
