ArchitectureName: gfx90a
CUCount: 104
Library:
- fallback: 1
  features:
  - {index: 0, type: FreeSizeA}
  - type: WavesPerSIMD
    value: {cus: 0.125, mt0: 0.015625, mt1: 0.03125, ws: 1.0}
  region:
  - index: 3
    type: SizeInRange
    value: {max: 2048, min: 16}
  - {index: 2, type: SizeEqual, value: 1}
  trees:
  - solution: 0
    tree:
    - {featureIdx: 0, nextIdxGT: 1, nextIdxLTE: -1, threshold: 100.5}
    - {featureIdx: 1, nextIdxGT: -2, nextIdxLTE: -1, threshold: 2}
LibraryType: DecisionTree
PerfMetric: ExperimentalDTree
ProblemType: {DataType: 1, TransposeA: false, TransposeB: false}
Solutions:
- {DepthU: 8, MacroTile0: 64, MacroTile1: 32, WorkGroup: [16, 8, 1]}
- {DepthU: 8, MacroTile0: 16, MacroTile1: 16, WorkGroup: [8, 8, 1]}
