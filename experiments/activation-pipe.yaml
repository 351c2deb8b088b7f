# The one use of SRAM that the ork authors left open, so there is no claim. The CPU is slower to
# fill SRAM than DRAM, but no slower when DRAM is busy. pipe_us is the whole round: the CPU feeds the
# input, the NPU reads it and writes the output in place, and the CPU fetches that.
#
# Each case holds the other CPUs to a rate of memory traffic. SRAM pays in the cases where it is
# `better`, and the fit says at what traffic, in GB/s, its line crosses that of DRAM.
question: Do inputs and outputs in SRAM make a matmul faster, and from how much memory traffic on?
command: >-
  aba-ork matmul --backend npu --m {M} --k {K} --n {N} --cores 1 --input {PLACE} --output {PLACE}
  --mapping {MAPPING} --time-ms {MS}
# The runtime uses the caller's buffers in place only on one core, and the output only when told to.
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000, ORK_NO_AFFINITY: 1, ORK_ZC_OUT: 1}
vars: {M: 64, K: 2048, N: 512, MAPPING: cacheable, MS: 100, STALLS: 0, CPU: 4, LOAD_CPUS: 5-7}
cases:
  - {name: idle, LOAD: none, GBPS: 0}
  - {name: 6 GB/s, LOAD: memory, GBPS: 6}
  - {name: 12 GB/s, LOAD: memory, GBPS: 12}
  - {name: 18 GB/s, LOAD: memory, GBPS: 18}
load: {kind: "{LOAD}", cpus: "{LOAD_CPUS}", rate: "{GBPS}"}
factors:
  activations:
    dram: {vars: {PLACE: dram}, require: [input_sram_bytes + output_sram_bytes == 0]}
    sram: {vars: {PLACE: sram}, require: [input_sram_bytes + output_sram_bytes == moved_bytes]}
differ: [placement_digest]
require: [input_direct_bytes + output_direct_bytes == moved_bytes, left_cpus == 0, stalls <= STALLS]
assert: [correct == 1]
metrics:
  feed_us: {unit: us, role: info}
  call_us: {unit: us, role: info}
  fetch_us: {unit: us, role: info}
  pipe_us: {formula: feed_us + call_us + fetch_us, unit: us}
  input_bytes: {role: info, optional: true}
  output_bytes: {role: info, optional: true}
  moved_bytes: {formula: input_bytes + output_bytes, role: info}
  input_sram_bytes: {role: info, optional: true}
  output_sram_bytes: {role: info, optional: true}
  input_direct_bytes: {role: info, optional: true}
  output_direct_bytes: {role: info, optional: true}
  left_cpus: {role: info}
  stalls: {role: info}
  correct: {role: info}
fit: {size: GBPS, crossing: true}
trials: {max: 40}
system: {soc: rk3588, cpus: "{CPU}"}
