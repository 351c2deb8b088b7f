ork_runtime_needs = [ork_abi_dep, ork_common_dep, ork_watch_dep, libm]
ork_runtime_dep = declare_dependency(
  dependencies: ork_runtime_needs,
  link_with: static_library('ork_runtime',
    'health.c', 'knobs.c', 'library.c', 'shape.c',
    c_args: '-DORK_LIBEXEC_DIR="@0@"'.format(bin_to_prefix / libexec_dir),
    dependencies: ork_runtime_needs),
)
