schema_version: 1
name: planted
contracts:
  strict:
    channel_tolerance: 0
    max_protected_fraction: 0
    min_requested_fraction: 0.5
contract: strict
boundaries:
- service
- composite
- export
source: source.png
mask: mask.png
cases:
- id: ask
  attempts:
  - artifacts:
      service: 0/1/service.png
      composite: 0/1/composite.png
      export: 0/1/export.png
  oracles:
  - human
- id: retried
  attempts:
  - artifacts:
      service: 1/1/service.png
      composite: 1/1/composite.png
      export: 1/1/export.png
  - artifacts:
      service: 1/2/service.png
      composite: 1/2/composite.png
      export: 1/2/export.png
- id: boxed
  targets: targets.csv
  artifacts:
    service: boxed.png
    composite: boxed.png
    export: boxed.png
