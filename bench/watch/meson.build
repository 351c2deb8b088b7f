instant_driver = shared_library('instant_driver', 'instant_driver.c',
  include_directories: ork_include,
  dependencies: libdrm.partial_dependency(compile_args: true))

benchmark('watch', executable('bench_watch', 'watch.c',
  link_with: instant_driver, dependencies: [ork_watch_dep, ork_common_dep]))
