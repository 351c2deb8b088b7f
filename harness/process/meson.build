process_needs = [base_dep, supervision_dep, dependency('threads')]
process_dep = declare_dependency(
  link_with: static_library('process',
    'connection.c', 'interrupt.c', 'keeper.c', 'load.c', 'lock.c', 'server_owner.c',
    'streams.c', 'supervisor.c', 'trace.c', 'trace_calls.c', 'user.c',
    dependencies: process_needs),
  dependencies: process_needs,
)
