# qwen2.5-7b with small shapes and a time limit, to try aba tune on any machine in under a minute.
# A winner is confirmed against the default; `default stays` means that no gain could be shown.
question: Which cores and tiles make scaled-down Qwen2.5 matmuls fastest?
command: aba-ork matmul --m {M} --k {K} --n {N} --calls 3 --warmup 2
vars: {M: 32}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
cases:
  - {name: q_proj, K: 2048, N: 448, weight: 2}
  - {name: kv_proj, K: 2048, N: 64, weight: 2}
  - {name: down, K: 4608, N: 224}
space:
  env:
    ORK_NPU_MC: [null, 2, 1]
    ORK_KTILE: [null, 512, 1024, 1792]
    ORK_SMALLTILE: [null, 1]
effective: [cores_used, ktile_used, smalltile_used]
assert: [correct == 1, stalls == 0]
metrics:
  call_us: {unit: us}
  gops: {unit: GOPS, role: info}
  cores_used: {role: info}
  ktile_used: {role: info}
  smalltile_used: {role: info}
  stalls: {role: info}
  correct: {role: info}
trials: {max: 36, time: 20s}
timeout: 4min
