# `better` means that slices of 1024 beat reading all of K at once. The shapes are Qwen2.5-7B's;
# `--set M=1` asks about decode. `down` is sliced by default, so the knob cannot act and it is void.
# Runs on the NPU if there is one, else on the host library.
question: Does cutting K into tiles of 1024 make the model's matmuls faster?
command: aba-ork matmul --m {M} --k {K} --n {N} --time-ms {MS}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
vars: {M: 256, MS: 50, STALLS: 0}
cases:
  - {name: q_proj, K: 3584, N: 3584} # and o_proj
  - {name: kv_proj, K: 3584, N: 512}
  - {name: gate_up, K: 3584, N: 18944}
  - {name: down, K: 18944, N: 3584}
factors:
  ktile:
    default: {require: [ktile_used != 1024]}
    "1024": {env: {ORK_KTILE: 1024}, require: [ktile_used == 1024]}
require: [stalls <= STALLS]
assert: [correct == 1]
metrics:
  gops: {unit: GOPS, better: higher}
  ktile_used: {role: info, optional: true}
  stalls: {role: info}
  correct: {role: info}
trials: {max: 40}
expect:
  # With a 0.x runtime the ork authors got, in GOPS at M 256, default and tiled: 700 and 1118, 479
  # and 479, 731 and 994. That gain came from a limit on rows which they have since lifted, so we
  # expect none with 1.x. They have published no new figures.
  - {case: q_proj, is: not better, soc: rk3588, runtime: "1.*"}
  - {case: kv_proj, is: not better, soc: rk3588, runtime: "1.*"}
  - {case: gate_up, is: not better, soc: rk3588, runtime: "1.*"}
  - {case: down, is: void}
