ork_common_dep = declare_dependency(
  include_directories: ork_include,
  dependencies: glib,
  link_with: static_library('ork_common', 'system.c', 'stop.c',
    include_directories: ork_include, dependencies: glib),
)
