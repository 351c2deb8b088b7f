# The knob pays if prefill or decode is `better`, the other is not `worse`, and the claim on
# perplexity holds. Every trial scores WINDOWS windows of TEXT, which needs 512 tokens for each, so
# a knob that spoils products only now and then is caught too. The result is void if the runtime
# never reads an ORK_* knob. Any other variable is taken on trust.
#
#   aba run knob --set MODEL=model.gguf --set TEXT=wiki.txt --set KNOB=ORK_I4_DBNK --set VALUE=2
question: Does the knob make the model faster, with no loss of quality?
# ork_bench goes first, since it builds the .orkpack that ork_ppl needs.
# A ubatch above 512 can wedge the NPU.
shell: true
command: >-
  aba-ork watch -- {ORK_BENCH} {MODEL} {TEXT} 256 64 256 &&
  aba-ork watch --quiet -- {ORK_PPL} {MODEL} {TEXT} 512 512 {WINDOWS}
vars: {ORK_BENCH: ork_bench, ORK_PPL: ork_ppl, MODEL: model.gguf, TEXT: text.txt, WINDOWS: 1,
       KNOB: ORK_NPU_MC, VALUE: 1, STALLS: 0}
env: {"ORK_*": null, ORK_MM_TIMEOUT: 3000, GGML_NO_REPACK: 1}
factors:
  knob:
    unset: {env: {"{KNOB}": null}}
    set: {env: {"{KNOB}": "{VALUE}"}}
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
