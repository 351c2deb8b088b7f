turns_dep = declare_dependency(
  link_with: static_library('turns',
    'check.c',
    'policy.c',
    'sliced.c',
    dependencies: live_dep),
  dependencies: live_dep,
)
