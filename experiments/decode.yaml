# The other half of `prefill`: the ork authors ask for both before a setting is adopted.
#
#   aba run decode --set MODEL=/path/to/model.gguf --set KNOB=ORK_NO_PINGPONG --set VALUE=1
#
# llama.cpp often leaves single tokens to the CPU. So each trial first takes in 64 tokens, untimed,
# and the result is void unless the arms gave the NPU different work there or afterwards.
question: Does the knob make llama.cpp's decode faster?
# Without `-ngl 0` the layers may go to the Mali GPU.
command: aba-ork watch -- {LLAMA_BENCH} -m {MODEL} -ngl 0 -t 4 -p 0 -n 64 -d 64 -r 2 -o json
vars: {LLAMA_BENCH: llama-bench, MODEL: model.gguf, KNOB: ORK_NPU_MC, VALUE: 1, STALLS: 0}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000, GGML_NO_REPACK: 1}
factors:
  knob:
    unset: {env: {"{KNOB}": null}}
    set: {env: {"{KNOB}": "{VALUE}"}}
differ: [work_digest, placement_digest]
require: [jobs > 0, new_tokens == 64, threads == 4, stalls <= STALLS]
# llama-bench warms up inside each process, so these are warm figures.
metrics:
  decode_ts: {json: /0/avg_ts, unit: tokens/s, better: higher}
  new_tokens: {json: /0/n_gen, role: info}
  threads: {json: /0/n_threads, role: info}
  jobs: {from: stderr, role: info}
  stalls: {from: stderr, role: info}
  npu_busy_share: {from: stderr, role: info, optional: true}
  ktile_used: {from: stderr, role: info, optional: true}
trials: {max: 12}
