# Each case is one way to map a 256 KiB buffer. A cacheable mapping that is never flushed measures
# the CPU's cache, whatever is behind it, and the NPU would not see those writes.
question: Does the CPU write or read the NPU's SRAM faster than DRAM?
# The ork authors flush with `dc cvac`. `--set FLUSH=ioctl` has the driver do it, as the runtime does.
command: >-
  aba-ork cpu-bw --memory {MEMORY} --mapping {MAPPING} --flush {FLUSH} --size-kib {KIB}
  --time-ms {MS}
env: {"ORK_*": null}
vars: {KIB: 256, FLUSH: cvac, MS: 50, CPU: 4, LOAD_CPUS: 5-7}
cases:
  - {name: uncached, MAPPING: uncached}
  - {name: write-combined, MAPPING: write-combined}
  - {name: cacheable with flush, MAPPING: cacheable-flush}
  - {name: cacheable without flush (cache speed), MAPPING: cacheable}
factors:
  buffer:
    dram: {vars: {MEMORY: dram}, require: [sram_bytes == 0]}
    sram: {vars: {MEMORY: sram}, require: [sram_bytes >= KIB * 1024]}
  beside:
    idle: {}
    memory: {load: {kind: memory, cpus: "{LOAD_CPUS}"}}
compare: buffer
assert: [correct == 1]
metrics:
  write_gbps: {unit: GB/s, better: higher}
  read_gbps: {unit: GB/s, better: higher}
  cache_speed: {role: info}
  sram_bytes: {role: info}
  correct: {role: info}
margin: 5%
trials: {max: 40}
expect:
  # Published writes to SRAM, in GB/s: uncached 1.19, as to DRAM; write-combined 3.17; with a flush
  # 2.77, and no less under load. The bounds allow for that board's spread of 10%.
  - {case: uncached, arm: sram+idle, metric: write_gbps, is: not better}
  - {case: write-combined, arm: sram+idle, metric: write_gbps, is: ">= 2.85"}
  - {case: cacheable with flush, arm: sram, metric: write_gbps, is: ">= 2.5"}
system: {soc: rk3588, cpus: "{CPU}"}
