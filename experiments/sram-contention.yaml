# The ratios are the NPU's rate under load as a share of its rate alone, and load_share is the same
# for the CPU; total_gbps is what the two move together. A call this small is about 95% overhead,
# so for the memory port see sram-port.
question: With its weight in SRAM, do the NPU and a memory load get in each other's way less?
command: aba-ork matmul --backend npu --m 1 --k {K} --n {N} --time-ms {MS}
# The runtime would pin itself to the load's CPUs, and read a copy of the weight in DRAM.
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000, ORK_NO_AFFINITY: 1, ORK_NO_BF: 1}
vars: {K: 512, N: 256, MS: 100, STALLS: 0, CPU: 4, LOAD_CPUS: 5-7}
factors:
  weight:
    dram: {require: [sram_bytes == 0]}
    sram: {env: {ORK_WEIGHT_SRAM: 1}, require: [sram_bytes >= K * N]}
  beside:
    idle: {}
    memory: {load: {kind: memory, threads: 1, cpus: "{LOAD_CPUS}"}}
compare: weight
differ: [placement_digest]
require: [left_cpus == 0, stalls <= STALLS]
assert: [correct == 1]
metrics:
  weight_gbps: {unit: GB/s, better: higher}
  load_share: {}
  total_gbps: {formula: weight_gbps + load_rate, unit: GB/s, role: info}
  sram_bytes: {role: info, optional: true}
  left_cpus: {role: info}
  stalls: {role: info}
  correct: {role: info}
ratios:
  dram share of solo: {of: dram+memory, to: dram+idle, metric: weight_gbps}
  sram share of solo: {of: sram+memory, to: sram+idle, metric: weight_gbps}
# Published: the NPU keeps 93% and the CPU 85%, alike for both placements.
expect:
  - {is: not better, runtime: "1.*"}
system: {soc: rk3588, cpus: "{CPU}"}
