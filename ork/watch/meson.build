ork_watch_sources = files(
  'buffers.c', 'job.c', 'regcmd.c', 'timeline.c', 'variables.c', 'watch.c', 'work.c')
ork_watch_needs = [
  declare_dependency(include_directories: ork_include),
  libdrm.partial_dependency(compile_args: true), libdl, threads,
]

# The runtime that a program loads must find these two before libc's.
ork_watch_dep = declare_dependency(
  dependencies: ork_watch_needs,
  link_with: static_library('ork_watching', ork_watch_sources,
    c_args: '-DWATCH_PRELOADED=0', dependencies: ork_watch_needs),
  link_args: ['-Wl,--export-dynamic-symbol=ioctl', '-Wl,--export-dynamic-symbol=getenv'],
)

# It goes into other people's programs, so it shows them no other name, and needs no sanitizer.
modules += {'ork_watch': {
  'sources': ork_watch_sources,
  'dependencies': ork_watch_needs + declare_dependency(
    compile_args: ['-DWATCH_PRELOADED=1', '-fvisibility=hidden', '-fno-sanitize=all'],
    link_args: '-fno-sanitize=all'),
  'install_dir': libexec_dir,
}}
