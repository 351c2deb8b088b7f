build_dep = declare_dependency(
  link_with: static_library('build',
    'git.c',
    'outputs.c',
    'prerequisites.c',
    'relink.c',
    'worktree.c',
    dependencies: meters_dep),
  dependencies: meters_dep,
)
