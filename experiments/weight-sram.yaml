# `better` means that the NPU gains from reading its weight on the chip. Reading it was about
# 47 us of a 1783 us submit for the ork authors, so a gain beyond the ceiling is something else.
question: Does a weight in SRAM make a one-core matmul faster?
command: aba-ork matmul --backend npu --m {M} --k {K} --n {N} --cores 1 --time-ms {MS}
# Without ORK_NO_BF the NPU reads a second copy of the weight, which stays in DRAM.
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000, ORK_NO_BF: 1}
vars: {K: 512, N: 1024, MS: 200, STALLS: 0}
cases:
  - {name: one tile, M: 256}
  - {name: six tiles, M: 4096}
factors:
  weight:
    dram: {require: [sram_bytes == 0]}
    sram: {env: {ORK_WEIGHT_SRAM: 1}, require: [sram_bytes >= K * N]}
differ: [placement_digest]
require: [stalls <= STALLS]
assert: [correct == 1]
metrics:
  call_us: {unit: us, ceiling: 5%}
  sram_bytes: {role: info, optional: true}
  stalls: {role: info}
  correct: {role: info}
# Published, DRAM and SRAM: 1100 and 1099 us for one tile, 17373 and 17411 us for six.
expect:
  - {is: not better, runtime: "1.*"}
system: {soc: rk3588, cpus: big}
