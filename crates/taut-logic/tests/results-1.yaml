# Written by `taut tune`. Give it to `taut build`, alone or with AMD's logic.
taut_tuning: 1
architecture: gfx942
device: 'A maker''s sample: made-up times'
multiprocessors: 304
method: measured
shard: [2, 8]
results: [
  {for: rocblas, a: f32_c, b: f32_c, d: f32_c, compute: f32_c, with: [pointers], trans: CN, m: 1, n: 2, k: 3, batch: 4, kernel: 32x32x16_t256_mma, us: 5.000},
  {for: hipblaslt, a: f32, b: f32, d: f32, compute: f32, with: [xf32], trans: NT, m: 512, n: 512, k: 64, batch: 1, kernel: 64x64x16_t256_mma, us: 6.250, built_in_us: 7.000},
  {for: hipblaslt, a: f16, b: f16, d: f16, compute: f32, aux: f16, with: [bias, activation, gradient_d], trans: NN, m: 96, n: 96, k: 96, batch: 1, kernel: 32x32x64_t256_mma, us: 8.000},
  {for: hipsparselt, a: f16, b: f16, d: f16, compute: f32, with: [sparse_a, activation], trans: NN, m: 256, n: 256, k: 256, batch: 1, kernel: 64x64x64_t256_mma, us: 7.000},
  {for: rocblas, a: f16, b: f16, d: f16, compute: f32, trans: TN, m: 300, n: 200, k: 1000, batch: 1, kernel: 64x64x32_t256_mma, us: 9.500, built_in_us: 11.125},
  {for: rocblas, a: f16, b: f16, d: f16, compute: f32, with: [alternate_f16], trans: NN, m: 16, n: 16, k: 8192, batch: 1, kernel: 16x16x256_t256_teams4_mma_slices8, us: 12.000},
  {for: hipblaslt, a: f16, b: f8, d: f16, compute: f32, multiplied: [f16, f16], with: [scale_ab, scale_cd, alpha_vector, amax], trans: TN, m: 64, n: 64, k: 64, batch: 1, kernel: 32x32x64_t256_mma, us: 6.000},
  {for: hipblaslt, a: f8, b: bf8, d: bf16, compute: f32, with: [bias, scale_ab_vectors], trans: TN, m: 4096, n: 16, k: 4096, batch: 1, kernel: 64x16x256_t256_mma_streamA_slices2, us: 14.000},
  ]
