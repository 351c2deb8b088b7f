# Tunes how an int4 product is cut into programs. A setting that the NPU cannot take returns no
# error: it gives a wrong product, often the fastest of all, or it stalls and is healed by a reset.
# Either disqualifies it, in any call of any trial. What is safe depends on K and on the memory's
# clock, so use a winner only for its shape, on the board and at the clock where it was found.
#
# This provokes stalls on purpose. If the kernel logs one, the worker refuses to start for two
# minutes; `aba resume` then goes on.
question: Which tiles make Qwen2.5-7B's int4 matmuls fastest, and still exact?
command: aba-ork matmul --backend npu --type i4 --m {M} --k {K} --n {N} --calls 6 --warmup 2
vars: {M: 128}
# The runtime's ladder would replace a setting that fails with another, and time that one.
env: {"ORK_*": null, ORK_MM_TIMEOUT: 1500, ORK_I4_NOLADDER: 1}
cases:
  - {name: q_proj, K: 3584, N: 3584, weight: 2} # and o_proj
  - {name: kv_proj, K: 3584, N: 512, weight: 2}
  - {name: gate_up, K: 3584, N: 18944, weight: 2}
  - {name: down, K: 18944, N: 3584}
space:
  env:
    ORK_I4_DBNK: [null, 2, 4] # banks for the input, which raise the rows with them
    ORK_I4_H: [null, 2, 8, 16] # rows of a program
    ORK_I4_WB: [null, 128] # its columns, a multiple of 64
effective: [work_digest]
assert: [correct == 1, stalls == 0, troubles == 0]
metrics:
  call_us: {unit: us}
  gops: {unit: GOPS, role: info}
  work_digest: {role: info}
  stalls: {role: info}
  troubles: {role: info}
  correct: {role: info}
trials: {max: 24}
timeout: 4min
system: {soc: rk3588}
