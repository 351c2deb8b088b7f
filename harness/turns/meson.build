turns_dep = declare_dependency(
  link_with: static_library('turns',
    'check.c',
    'executor.c',
    'policy.c',
    dependencies: live_dep),
  dependencies: live_dep,
)
