schedule_dep = declare_dependency(
  link_with: static_library('schedule', 'aba_policy.c', 'executor.c', 'rounds.c',
    include_directories: harness_include, dependencies: [verdict_dep, gsl]),
  include_directories: harness_include, dependencies: verdict_dep,
)
