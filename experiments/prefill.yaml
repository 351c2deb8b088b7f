# `better` means that the knob pays in prefill. `decode` asks the other half, and `knob` asks both
# and checks the model's quality. The default knob keeps the runtime to one core.
#
#   aba run prefill --set MODEL=/path/to/model.gguf --set KNOB=ORK_NO_PINGPONG --set VALUE=1
#
# The result is void unless both arms ran on the NPU and gave it different work. A .orkpack ignores
# ORK_KTILE. Before there were packs, the ork authors found K-tiling worth +36% to +60% in the
# matmul alone, and nothing in prefill (11.96 to 11.46 tokens/s).
question: Does the knob make llama.cpp's prefill faster?
# Without `-ngl 0` the layers may go to the Mali GPU.
command: aba-ork watch -- {LLAMA_BENCH} -m {MODEL} -ngl 0 -t 4 -p 256 -n 0 -r 2 -o json
vars: {LLAMA_BENCH: llama-bench, MODEL: model.gguf, KNOB: ORK_NPU_MC, VALUE: 1, STALLS: 0}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000, GGML_NO_REPACK: 1}
factors:
  knob:
    unset: {env: {"{KNOB}": null}}
    set: {env: {"{KNOB}": "{VALUE}"}}
differ: [work_digest, placement_digest]
require: [jobs > 0, prompt_tokens == 256, threads == 4, stalls <= STALLS]
# llama-bench warms up inside each process, so these are warm figures. The reference is the
# authors' figure for Rockchip's own runtime, on Qwen2.5-7B Q8_0.
metrics:
  prefill_ts: {json: /0/avg_ts, unit: tokens/s, better: higher, reference: 73.6}
  prompt_tokens: {json: /0/n_prompt, role: info}
  threads: {json: /0/n_threads, role: info}
  jobs: {from: stderr, role: info}
  stalls: {from: stderr, role: info}
  npu_busy_share: {from: stderr, role: info, optional: true}
  ktile_used: {from: stderr, role: info, optional: true}
trials: {max: 12}
