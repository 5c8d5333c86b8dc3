- {MinimumRequiredVersion: 4.33.0}
- sample
- gfx1100
- [Device 0001, Device
    0002]
- ComputeDataType: 0
  DataType: 4
  DestDataType: 4
  HighPrecisionAccumulate: true
  TransposeA: false
  TransposeB: false
- - AssertStrideAEqual: {0: 1}
    DepthU: 16
    GlobalLoadVectorWidthA: 8
    GlobalLoadVectorWidthB: 8
    MacroTile0: 128
    MacroTile1: 64
    MatrixInstruction: [16, 16, 16, 1]
    PrefetchGlobalRead: 1
    WorkGroup: &id001 [32, 4, 1]
  - AssertStrideAEqual: {0: 1}
    DepthU: 16
    GlobalLoadVectorWidthA: 8
    GlobalLoadVectorWidthB: 8
    MacroTile0: 128
    MacroTile1: 64
    MatrixInstruction: [16, 16, 16, 1]
    PrefetchGlobalRead: 2
    WorkGroup: *id001
  - AssertSummationElementMultiple: 2
    DepthU: 32
    GlobalSplitU: 4
    GlobalSplitUAlgorithm: MultipleBuffer
    MacroTile0: 32
    MacroTile1: 16
    MatrixInstruction: []
    WorkGroup: [8, 8, 2]
- [2, 3, 0, 1]
- - - [4096, 2048, 1, 1024]
    - [0, 61.5]
  - - [2048, 2048, 1, 1024, 2048, 2048, 2048, 1024]
    - [1, 58]
  - - [64, 32, 1, 8192]
    - [2, 9.2e-01]
- null
