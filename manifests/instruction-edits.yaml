# Outputs of instruction editors, which take a sentence and no mask, and often return another size. The boxes say what
# each instruction permits to change. They are model-labelled, and come with the files in the shared data folder beside
# the checkout, whose README credits each. To have every change listed instead, write `mask: auto` for a case.
schema_version: 1
name: instruction-edits
contract: instruction
boundaries: [editor]
source: ../../shared/data/instruction/{case}/source.png
artifacts: ../../shared/data/instruction/{case}/candidate.png
cases:
  - id: kontext-catsign
    mask: {boxes: [[100, 270, 400, 455]]}
  - id: qwen-catsign
    mask: {boxes: [[100, 270, 400, 455]]}
  - id: qwen2509-catdog
    mask: {boxes: [[30, 0, 480, 285], [30, 285, 140, 512], [360, 285, 480, 512], [140, 450, 360, 512]]}
  - id: step1x-poster
    source: ../../shared/data/instruction/{case}/source.jpg
    artifacts: ../../shared/data/instruction/{case}/candidate.jpg
    mask: {boxes: [[90, 1130, 805, 1292]]}
  - id: unknown-parrot2
    mask: {boxes: [[235, 285, 360, 370]]}
  - id: unknown-parrot3
    mask: {boxes: [[118, 220, 360, 380]]}
  - id: omnigen-mug
    mask: {boxes: [[370, 290, 450, 385], [580, 320, 655, 415], [805, 685, 1024, 900]]}
  - id: kontext-cathat
    mask: {boxes: [[225, 0, 795, 240]]}
  - id: qwen-bears
    mask: {boxes: [[35, 350, 175, 540], [235, 150, 1210, 335], [240, 480, 1220, 670]]}
  - id: qwen-fist
    mask: {boxes: [[135, 25, 430, 365]]}
  - id: klein-dalmatian
    source: ../../shared/data/instruction/{case}/source.jpg
    mask: {boxes: [[145, 250, 495, 920]]}
  - id: nano-robin
    source: ../../shared/data/instruction/{case}/source.jpg
    artifacts: ../../shared/data/instruction/{case}/candidate.webp
    mask: {boxes: [[140, 100, 315, 385], [385, 85, 580, 385]]}
  - id: gpt-robin
    source: ../../shared/data/instruction/{case}/source.jpg
    artifacts: ../../shared/data/instruction/{case}/candidate.webp
    mask: {boxes: [[140, 100, 315, 385], [385, 85, 580, 385]]}
  - id: qwen-robin
    source: ../../shared/data/instruction/{case}/source.jpg
    artifacts: ../../shared/data/instruction/{case}/candidate.webp
    mask: {boxes: [[140, 100, 315, 385], [385, 85, 580, 385]]}
  - id: nano-mooncake
    artifacts: ../../shared/data/instruction/{case}/candidate.webp
    mask: {boxes: [[45, 10, 1030, 1010], [65, 1040, 515, 1230]]}
  - id: qwen-mooncake
    artifacts: ../../shared/data/instruction/{case}/candidate.webp
    mask: {boxes: [[45, 10, 1030, 1010], [65, 1040, 515, 1230]]}
  - id: uniworld-mooncake
    artifacts: ../../shared/data/instruction/{case}/candidate.webp
    mask: {boxes: [[45, 10, 1030, 1010], [65, 1040, 515, 1230]]}
  - id: dreamomni-lantern
    source: ../../shared/data/instruction/{case}/source.jpg
    artifacts: ../../shared/data/instruction/{case}/candidate.jpg
    mask: {boxes: [[125, 55, 435, 470]]}
  - id: dreamomni-card
    source: ../../shared/data/instruction/{case}/source.jpg
    artifacts: ../../shared/data/instruction/{case}/candidate.jpg
    mask: {boxes: [[190, 395, 700, 690]]}
  - id: dreamomni-car
    source: ../../shared/data/instruction/{case}/source.jpg
    artifacts: ../../shared/data/instruction/{case}/candidate.jpg
    mask: {boxes: [[150, 365, 1095, 700]]}
  - id: superedit-sunglasses
    source: ../../shared/data/instruction/{case}/source.jpeg
    artifacts: ../../shared/data/instruction/{case}/candidate.webp
    mask: {boxes: [[300, 160, 565, 275]]}
  - id: superedit-collar
    source: ../../shared/data/instruction/{case}/source.jpeg
    artifacts: ../../shared/data/instruction/{case}/candidate.webp
    mask: {boxes: [[535, 185, 615, 400], [535, 360, 750, 445]]}
  - id: gemini-whale
    mask: {boxes: [[555, 505, 1020, 950]]}
  - id: nanopro-book
    mask: {boxes: [[340, 148, 565, 288]]}
  - id: qwen2511-book
    mask: {boxes: [[340, 148, 565, 288]]}
  - id: longcat-book
    mask: {boxes: [[340, 148, 565, 288]]}
  - id: longcat-catdog
    mask: {boxes: [[65, 300, 1024, 830]]}
  - id: klein4b-beaver
    mask: {boxes: [[165, 260, 660, 760], [180, 780, 660, 1024]]}
  - id: klein9b-beaver
    mask: {boxes: [[160, 240, 560, 650]]}
  - id: kleinkv-dalmatian
    source: ../../shared/data/instruction/{case}/source.jpg
    mask: {boxes: [[145, 250, 495, 920]]}
  - id: ip2p-strawberries
    source: ../../shared/data/instruction/{case}/source.jpg
    artifacts: ../../shared/data/instruction/{case}/candidate.jpg
    mask: {boxes: [[10, 45, 490, 395]]}
  - id: ip2p-clown
    source: ../../shared/data/instruction/{case}/source.jpg
    artifacts: ../../shared/data/instruction/{case}/candidate.jpg
    mask: {boxes: [[145, 120, 325, 335]]}
  - id: imagen-latte
    source: ../../shared/data/instruction/{case}/source.jpg
    mask: {boxes: [[95, 0, 640, 345], [130, 255, 458, 545]]}
