suite_dep = declare_dependency(
  link_with: static_library('suite',
    'command.c',
    'design.c',
    'output.c',
    'policy.c',
    'suite.c',
    'warning.c',
    dependencies: [live_dep, import_dep]),
  dependencies: [live_dep, import_dep],
)
