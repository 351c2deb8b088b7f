# The request, and the steps that workflows are made of.
steps_dep = declare_dependency(
  link_with: static_library('steps',
    'batch.c', 'experiment.c', 'flags.c', 'request.c', 'stored.c',
    dependencies: engine_dep),
  dependencies: engine_dep,
)

subdir('tune')
subdir('bisect')

workflow_dep = declare_dependency(
  link_with: static_library('workflow', 'workflow.c', dependencies: [tune_dep, bisect_dep]),
  dependencies: [tune_dep, bisect_dep],
)
