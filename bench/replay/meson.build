replay_dep = declare_dependency(
  link_with: static_library('replay', 'replay.c', dependencies: loop_dep),
  include_directories: '.', dependencies: loop_dep,
)
