# The loop alone, without processes or files, is what the benchmarks replay traces through.
loop_dep = declare_dependency(
  link_with: static_library('loop', 'loop.c', dependencies: schedule_dep),
  dependencies: schedule_dep,
)

engine_needs = [loop_dep, build_dep, turns_dep, calls_dep, suite_dep, profile_dep, folder_dep]
engine_dep = declare_dependency(
  link_with: static_library('engine',
    'modes.c',
    'output_file.c', 'provenance.c',
    'recorder.c',
    'resume.c',
    'run.c',
    'session.c',
    dependencies: engine_needs),
  dependencies: engine_needs,
)
