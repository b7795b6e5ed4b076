# A week of `pixelfence demo`. Every night passes its contract, while one case grows slowly warmer.
schema_version: 1
name: nightly
boundaries: [export]
contract: drift
operation: object_removal
source: scene/photo.png
mask: scene/mask.png
artifacts: nights/{release}/{case}.png

cases:
  - {id: steady}
  - {id: slow-tint}
