# `spin` keeps the other CPUs busy and leaves memory alone, so what `memory` loses beyond it is
# owed to memory. Runs on the NPU if there is one, else on the host library.
question: Does work on the other CPUs slow a matmul that streams its weight?
command: aba-ork matmul --m 1 --k {K} --n {N} --cores 1 --time-ms {MS}
# The runtime would pin itself to the last CPU, where the load runs.
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000, ORK_NO_AFFINITY: 1}
vars: {K: 4096, N: 4096, MS: 40, STALLS: 0}
factors:
  beside:
    idle: {}
    spin: {load: spin}
    memory: {load: memory}
require: [left_cpus == 0, stalls <= STALLS]
assert: [correct == 1]
metrics:
  weight_gbps: {unit: GB/s, better: higher}
  left_cpus: {role: info}
  stalls: {role: info}
  correct: {role: info}
ratios:
  kept under memory: {of: memory, to: spin}
trials: {max: 30}
expect:
  # Published, for a weight stream: 100% of its rate under spin, 67.5% under a memory load.
  - {arm: spin, is: not worse, soc: rk3588, runtime: "1.*"}
  - {arm: memory, is: worse, soc: rk3588, runtime: "1.*"}
