# `better` means that the type is faster than int8 at that shape. The shapes are Qwen2.5-7B's;
# `--set M=1` asks about decode. Runs on the NPU if there is one, else on the host library.
question: Are the model's matmuls faster in int4 or fp16 than in int8?
command: aba-ork matmul --type {type} --m {M} --k {K} --n {N} --time-ms {MS}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
vars: {M: 256, MS: 50, STALLS: 0}
cases:
  - {name: q_proj, K: 3584, N: 3584} # and o_proj
  - {name: kv_proj, K: 3584, N: 512}
  - {name: gate_up, K: 3584, N: 18944}
  - {name: down, K: 18944, N: 3584}
factors:
  type:
    i8: {vars: {type: i8}, require: [bits_used == 8]}
    i4: {vars: {type: i4}, require: [bits_used == 4]}
    f16: {vars: {type: f16}, require: [bits_used == 16]}
require: [stalls <= STALLS]
assert: [correct == 1]
metrics:
  gops: {unit: GOPS, better: higher}
  weight_gbps: {unit: GB/s, role: info}
  bits_used: {role: info, optional: true}
  stalls: {role: info}
  correct: {role: info}
trials: {max: 40}
