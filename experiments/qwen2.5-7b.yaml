# The shapes and knobs of the ork authors' tuner: the matmuls of one Qwen2.5-7B layer, at M = 256.
# A winner is confirmed against the default; `default stays` means that no gain could be shown.
# The best setting over all shapes then goes to `prefill`, to see whether the gain carries over.
#
#   aba tune qwen2.5-7b --set MODEL=/path/to/model.gguf
question: Which cores and tiles make Qwen2.5-7B's matmuls fastest?
command: aba-ork matmul --m {M} --k {K} --n {N} --calls 3 --warmup 2
vars: {M: 256}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
# A weight is how often a layer does that product: q and o, k and v, gate and up.
cases:
  - {name: q_proj, K: 3584, N: 3584}
  - {name: o_proj, K: 3584, N: 3584}
  - {name: kv_proj, K: 3584, N: 512, weight: 2}
  - {name: gate_up, K: 3584, N: 18944, weight: 2}
  - {name: down, K: 18944, N: 3584}
# All three are environment variables, so that they reach llama-bench too. The authors try no K-tile
# on `down`, but a setting for the whole process applies there as well, so it is tried here.
space:
  env:
    ORK_NPU_MC: [null, 2, 1]
    ORK_KTILE: [null, 512, 1024, 1792]
    ORK_SMALLTILE: [null, 1]
# The worker reports what the runtime made of each knob. Where it ignores one, as recent runtimes do
# ORK_SMALLTILE, the candidates that differ only in that knob are measured as one.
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
trials: {max: 24}
timeout: 4min
confirm: prefill
