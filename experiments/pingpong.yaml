# `worse` for `off` means that ping-pong pays. It acts between the programs of one job, so the
# chain must stay on one core. A chain's commands are in per-core buffers, which runtimes since
# September 2026 put in SRAM unless ORK_NO_SRAM_DB is set. With an older one the SRAM half is void.
question: Does turning ping-pong off change the time of a chain?
command: aba-ork chain --backend npu --tasks {TASKS} --k {K} --n {N} --cores 1 --time-ms {MS}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
vars: {TASKS: 6, K: 1024, N: 1024, MS: 200, STALLS: 0}
factors:
  pingpong:
    "on": {require: [pingpong_used == 1]}
    "off": {env: {ORK_NO_PINGPONG: 1}, require: [pingpong_used == 0]}
  regcmd:
    dram: {env: {ORK_NO_SRAM_DB: 1}, require: [regcmd_sram_bytes == 0]}
    sram: {require: [regcmd_sram_bytes == regcmd_bytes]}
compare: pingpong
differ: [work_digest]
require: [cores_used == 1, programs > jobs, stalls <= STALLS]
assert: [correct == 1]
metrics:
  call_us: {unit: us}
  jobs: {role: info}
  programs: {role: info}
  cores_used: {role: info, optional: true}
  pingpong_used: {role: info, optional: true}
  regcmd_bytes: {role: info, optional: true}
  regcmd_sram_bytes: {role: info, optional: true}
  stalls: {role: info}
  correct: {role: info}
expect:
  - {is: same, runtime: "1.*"} # published: flat in all four cells
system: {soc: rk3588, cpus: big}
