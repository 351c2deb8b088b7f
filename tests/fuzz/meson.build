# A target NAME is fuzz_NAME.c with its seeds in seeds/NAME/. `run` builds and fuzzes them all.
fuzz_targets = {
  'spec': spec_dep,
  'conditions': spec_dep,
  'output': spec_dep,
  'readers': [import_dep, report_dep, verdict_dep],
  'commands': workflow_dep,
  'bisection': workflow_dep,
}

if get_option('fuzzers')
  foreach name, needs : fuzz_targets
    executable('fuzz-' + name, 'fuzz_@0@.c'.format(name), dependencies: needs,
      link_args: '-fsanitize=fuzzer')
  endforeach
else
  # Still compiled, so that they cannot rot and clang-tidy finds them.
  foreach name, needs : fuzz_targets
    static_library('fuzz-' + name, 'fuzz_@0@.c'.format(name), dependencies: needs)
  endforeach
endif
