# Both arms run the same command, so the honest answers are `same` and `inconclusive`.
# The spread and the interval show how small a change this machine can resolve.
question: Does this machine tell two identical commands apart?
command: aba-ork matmul --m 128 --k 1024 --n 1024 --cores 1
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
vars: {STALLS: 0}
factors:
  copy:
    first: {}
    second: {}
require: [stalls <= STALLS]
assert: [correct == 1]
metrics:
  call_us: {unit: us}
  stalls: {role: info}
  correct: {role: info}
