live_needs = [machine_dep, process_dep, report_dep, schedule_dep, spec_dep]
live_dep = declare_dependency(
  link_with: static_library('live',
    'differ.c',
    'environment.c',
    'fingerprint.c',
    'live.c',
    'machine_control.c',
    'measurement.c',
    'ork.c',
    'outcome.c',
    'program.c',
    'progress.c',
    'redirection.c',
    'variant.c',
    dependencies: live_needs),
  dependencies: live_needs,
)
