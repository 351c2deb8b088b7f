# The NPU writes its output straight into an uncached buffer, and the CPU then fetches it. Each
# 4-byte load from there goes all the way to memory, so `burst` should be `better`.
question: Is one burst copy of an output in DMA memory faster than reading it value by value?
command: >-
  aba-ork chain --backend npu --tasks {TASKS} --k {K} --n {N} --output dram --mapping uncached
  --fetch {fetch} --time-ms {MS}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
vars: {TASKS: 3, K: 1024, N: 1024, MS: 100, STALLS: 0}
factors:
  fetch: [values, burst]
require: [output_direct_bytes == TASKS * N * 4, stalls <= STALLS]
assert: [correct == 1]
metrics:
  fetch_us: {unit: us}
  call_us: {unit: us, role: info}
  output_direct_bytes: {role: info, optional: true}
  stalls: {role: info}
  correct: {role: info}
expect:
  # Published: 311 us value by value, and 45 us in a burst. The size here, 12 KiB, is our choice.
  - {is: better by 50%, runtime: "1.*"}
system: {soc: rk3588, cpus: big}
