meters_dep = declare_dependency(
  link_with: static_library('meters', 'lines.c', 'meters.c', 'probes.c', dependencies: live_dep),
  dependencies: live_dep,
)
