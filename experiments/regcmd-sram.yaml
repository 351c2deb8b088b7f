# `better` means that the NPU gains from fetching its commands on the chip. They are about 1 KB
# against 115 us of work, so if a job's hardware time falls by more than 1%, something else moved.
# A stock kernel times only the jobs of the three-core case; for one core that control reads 0.
question: Does a command buffer in SRAM make a small matmul faster?
command: aba-ork matmul --backend npu --m 1 --k {K} --n {N} --cores {CORES} --time-ms {MS}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
vars: {K: 3072, N: 1024, MS: 200, STALLS: 0}
# One core reads the shared buffer, which ORK_SRAM_REGCMD moves. Three read their own, which
# runtimes since September 2026 put in SRAM by themselves. With an older one that case is void.
cases:
  - {name: one core, CORES: 1, SHARED: 1}
  - {name: three cores, CORES: 3, SHARED: null}
factors:
  regcmd:
    dram: {env: {ORK_NO_SRAM_DB: 1}, require: [regcmd_sram_bytes == 0]}
    sram:
      env: {ORK_SRAM_REGCMD: "{SHARED}", ORK_NO_SRAM_DB: "{SHARED}"}
      require: [regcmd_sram_bytes == regcmd_bytes]
differ: [placement_digest]
require: [cores_used == CORES, stalls <= STALLS]
assert: [correct == 1]
metrics:
  call_us: {unit: us}
  begin_us: {unit: us, role: info, optional: true}
  end_us: {unit: us, role: info, optional: true}
  hw_us: {unit: us, role: info}
  jobs: {role: info}
  job_hw_us: {formula: hw_us / jobs, unit: us, role: control, ceiling: 1%}
  cores_used: {role: info, optional: true}
  regcmd_bytes: {role: info, optional: true}
  regcmd_sram_bytes: {role: info, optional: true}
  stalls: {role: info}
  correct: {role: info}
expect:
  # Published, for three cores: a single shot looked 1.14x as fast, and three trials found no effect.
  - {is: not better, runtime: "1.*"}
system: {soc: rk3588, cpus: big}
