# In the fit for `chained`, a is the fixed cost of a call and b the cost of each program. The ork
# authors' 115 us a program is for K 3072 and N 1024; `--set K=3072 --set N=1024` gives that shape.
# A chain of one task is a plain call, so that case is an A/A test. The tasks take turns on WEIGHTS
# copies of the weight, since one that is read again and again stays warm.
question: What do a call and each program in it cost, and are separate calls slower than a chain?
command: >-
  aba-ork chain --backend npu --submit {submit} --tasks {TASKS} --k {K} --n {N} --cores 1
  --weights {WEIGHTS} --time-ms {MS}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000}
vars: {K: 1024, N: 3072, WEIGHTS: 6, MS: 100, STALLS: 0}
cases:
  - {name: 1 task, TASKS: 1}
  - {name: 2 tasks, TASKS: 2}
  - {name: 3 tasks, TASKS: 3}
  - {name: 4 tasks, TASKS: 4}
  - {name: 5 tasks, TASKS: 5}
  - {name: 6 tasks, TASKS: 6}
factors:
  submit: [chained, separate]
require: [cores_used == 1, programs == TASKS, stalls <= STALLS]
assert: [correct == 1]
metrics:
  call_us: {unit: us}
  programs: {role: info}
  cores_used: {role: info, optional: true}
  stalls: {role: info}
  correct: {role: info}
fit: {size: TASKS}
expect:
  # Published: most of a small submit is overhead, which a chain pays once.
  - {case: 6 tasks, is: worse, runtime: "1.*"}
system: {soc: rk3588, cpus: big}
