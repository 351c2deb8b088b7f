workflow_dep = declare_dependency(
  link_with: static_library('workflow',
    'batch.c', 'experiment.c', 'flags.c', 'request.c', 'stored.c', 'workflow.c',
    'bisect/ancestry.c', 'bisect/policy.c', 'bisect/record.c', 'bisect/runner.c',
    'bisect/workflow.c',
    'tune/cache.c', 'tune/end_to_end.c', 'tune/key.c', 'tune/policy.c', 'tune/records.c',
    'tune/workflow.c',
    dependencies: engine_dep),
  dependencies: engine_dep,
)
