# `better` means that the extra cores pay. Runs on the NPU if there is one, else on the host
# library's threads. With only one CPU there is nothing to compare, and the result is void.
question: Do more cores make an int8 matmul faster?
command: aba-ork matmul --m {M} --k {K} --n {N} --cores {CORES}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
vars: {M: 512, K: 2048, N: 2048, STALLS: 0}
factors:
  cores:
    one: {vars: {CORES: 1}, require: [cores_used == 1]}
    all: {vars: {CORES: all}, require: [cores_used >= 2]}
require: [stalls <= STALLS]
assert: [correct == 1]
metrics:
  call_us: {unit: us}
  cores_used: {role: info, optional: true}
  stalls: {role: info}
  correct: {role: info}
expect:
  # For this shape the ork authors see about 1.5x from three cores, and take 1.4x, which is 29% less
  # time, as the least of a healthy board. Their 2.7x was for a 0.x runtime with a slower first core.
  - {is: better by 25%, soc: rk3588, runtime: "1.*"}
