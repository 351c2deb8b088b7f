ork_worker_needs = [ork_runtime_dep, ork_drm_dep]
ork_worker_dep = declare_dependency(
  dependencies: ork_worker_needs,
  link_with: static_library('ork_worker',
    'check.c', 'command.c', 'measure.c', 'memory.c', 'product.c', 'session.c', 'watching.c',
    'workload.c',
    dependencies: ork_worker_needs),
)

programs += {'aba-ork': {
  'sources': files('main.c'), 'dependencies': [ork_worker_dep], 'install_dir': get_option('bindir'),
}}
