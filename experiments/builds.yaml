# Compares two builds of llama.cpp with the ork runtime inside, as `knob` compares two settings. OLD
# and NEW are the folders that hold each build's ork_bench and ork_ppl. The result is void if both
# submit their jobs from files with the same content, as after a stale copy or a shared rpath. Both
# builds must be able to read the model's .orkpack, or each will overwrite the other's.
#
#   aba run builds --set MODEL=model.gguf --set TEXT=wiki.txt --set OLD=a/bin --set NEW=b/bin
question: Is the new build faster, with no loss of quality?
# ork_bench goes first, since it builds the .orkpack that ork_ppl needs.
# A ubatch above 512 can wedge the NPU.
shell: true
vars: {OLD: old, NEW: new, MODEL: model.gguf, TEXT: text.txt, WINDOWS: 1, STALLS: 0}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000, GGML_NO_REPACK: 1}
factors:
  build:
    old:
      command: >-
        aba-ork watch -- {OLD}/ork_bench {MODEL} {TEXT} 256 64 256 &&
        aba-ork watch --quiet -- {OLD}/ork_ppl {MODEL} {TEXT} 512 512 {WINDOWS}
    new:
      command: >-
        aba-ork watch -- {NEW}/ork_bench {MODEL} {TEXT} 256 64 256 &&
        aba-ork watch --quiet -- {NEW}/ork_ppl {MODEL} {TEXT} 512 512 {WINDOWS}
differ: [runtime_sha256]
require: [jobs > 0, stalls <= STALLS, prompt_tokens == 256]
metrics:
  prefill_ts: {regex: '^\[ORK BENCH\] prefill: [^=]*= (\S+)', from: stderr, unit: tokens/s, better: higher}
  decode_ts: {regex: '\| decode: [^=]*= (\S+)', from: stderr, unit: tokens/s, better: higher}
  perplexity: {regex: '^\[ork_ppl\] PPL = (\S+)', better: lower, exact: true}
  prompt_tokens: {regex: '^\[ORK BENCH\] prefill: (\d+) tok', from: stderr, role: info}
  jobs: {from: stderr, role: info}
  stalls: {from: stderr, role: info}
  npu_busy_share: {from: stderr, role: info, optional: true}
expect:
  - {metric: perplexity, is: not worse}
margin: 1% # the most that perplexity may rise
trials: {max: 12}
timeout: 1h
