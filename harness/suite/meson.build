suite_dep = declare_dependency(
  link_with: static_library('suite',
    'benchmarks.c',
    'pace.c',
    'policy.c',
    'process.c',
    'suite.c',
    'tools/adapters.c',
    'tools/call.c',
    'tools/cargo.c',
    'tools/catch2.c',
    'tools/gbench.c',
    'tools/go.c',
    'tools/jmh.c',
    'tools/llama.c',
    'tools/other.c',
    'tools/pytest.c',
    'tools/timeit.c',
    dependencies: [live_dep, import_dep]),
  dependencies: [live_dep, import_dep],
)
install_data('cargo-runner', install_dir: data_dir)
install_subdir('pytest-plugin', install_dir: data_dir, exclude_directories: ['__pycache__'])
