# Compares two builds of libork_npu.so on Qwen2.5-7B's shapes, with no need for git. The result is
# void if the two files have the same content. For the whole model, see `builds`.
#
#   aba run runtimes --set OLD=a/libork_npu.so --set NEW=b/libork_npu.so --set TYPE=i4
question: Does the new runtime make the model's matmuls faster?
command: aba-ork matmul --backend npu --type {TYPE} --m {M} --k {K} --n {N} --time-ms {MS}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
vars: {OLD: old/libork_npu.so, NEW: new/libork_npu.so, TYPE: i8, M: 256, MS: 50, STALLS: 0}
cases:
  - {name: q_proj, K: 3584, N: 3584} # and o_proj
  - {name: kv_proj, K: 3584, N: 512}
  - {name: gate_up, K: 3584, N: 18944}
  - {name: down, K: 18944, N: 3584}
factors:
  build:
    old: {env: {ABA_ORK_LIB: "{OLD}"}}
    new: {env: {ABA_ORK_LIB: "{NEW}"}}
differ: [runtime_sha256]
require: [stalls <= STALLS]
assert: [correct == 1]
metrics:
  call_us: {unit: us}
  stalls: {role: info}
  correct: {role: info}
trials: {max: 40}
system: {soc: rk3588}
