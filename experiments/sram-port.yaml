# A share is the NPU's rate under a memory load over its rate under spin: what memory traffic alone
# leaves of it. With a port of its own, SRAM would keep more, and `sram against dram` would be
# `better`. The fit splits a task's time into a fixed part and a weight stream, and shows how much
# each load slows either.
question: How much does CPU memory traffic slow the NPU, with its weight in DRAM and in SRAM?
# As in the authors' probe, the outputs stay in the NPU's memory: copying them back is overhead.
command: >-
  aba-ork chain --backend npu --tasks {TASKS} --k {K} --n {N} --weights {WEIGHTS} --output dram
  --time-ms {MS}
# The runtime would pin itself to the load's CPUs, and read a copy of the weight in DRAM.
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000, ORK_NO_AFFINITY: 1, ORK_NO_BF: 1}
vars: {TASKS: 16, K: 1024, WEIGHTS: 1, MS: 50, STALLS: 0, CPU: 4, LOAD_CPUS: 5-7, MIN_LOAD_GBPS: 4,
       IS_TRAFFIC: 0}
cases:
  - {name: 160 KiB, N: 160}
  - {name: 320 KiB, N: 320}
  - {name: 640 KiB, N: 640}
factors:
  weight:
    dram: {require: [sram_bytes == 0]}
    sram: {env: {ORK_WEIGHT_SRAM: 1}, require: [sram_bytes >= WEIGHTS * K * N]}
  beside:
    idle: {}
    spin: {load: {kind: spin, cpus: "{LOAD_CPUS}"}}
    memory:
      load: {kind: memory, cpus: "{LOAD_CPUS}", min_rate: "{MIN_LOAD_GBPS}"}
      vars: {IS_TRAFFIC: 1} # the load_rate of spin is in CPUs, and must not be added to GB/s
compare: beside
require: [output_direct_bytes == TASKS * N * 4, left_cpus == 0, stalls <= STALLS]
assert: [correct == 1]
metrics:
  weight_gbps: {unit: GB/s, better: higher}
  task_us: {unit: us, role: info}
  total_gbps: {formula: weight_gbps + IS_TRAFFIC * load_rate, unit: GB/s, role: info}
  output_direct_bytes: {role: info, optional: true}
  sram_bytes: {role: info, optional: true}
  left_cpus: {role: info}
  stalls: {role: info}
  correct: {role: info}
ratios:
  dram share: {of: dram+memory, to: dram+spin}
  sram share: {of: sram+memory, to: sram+spin}
  sram against dram: {of: sram share, to: dram share}
# A call that is mostly overhead cannot show where its weight comes from.
fit: {metric: task_us, size: K * N / 1024, arm: dram+idle, min_share: 70%}
margin: 5%
trials: {max: 40}
expect:
  # Published, at 640 KiB: 73% streaming; shares of 67.5% for DRAM and 67.7% for SRAM.
  - {ratio: sram against dram, is: not better, runtime: "1.*"}
  - {case: 640 KiB, arm: spin, is: not worse, runtime: "1.*"}
  - {case: 640 KiB, arm: memory, is: worse, runtime: "1.*"}
system: {soc: rk3588, cpus: "{CPU}"}
