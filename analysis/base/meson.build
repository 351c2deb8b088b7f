# Its presence tells a program that it runs from a build tree, and where the checkout is.
configure_file(input: 'source-dir.in', output: 'source-dir',
  configuration: {'SOURCE_DIR': meson.project_source_root()})

assert(not get_option('bindir').startswith('/'), 'bindir must be inside the prefix')
bin_to_prefix = '.'
foreach part : get_option('bindir').split('/')
  bin_to_prefix = bin_to_prefix / '..'
endforeach

base_needs = [glib, jansson, libm, cc.find_library('csv', has_headers: ['csv.h'])]
base_dep = declare_dependency(
  link_with: static_library('base',
    'cells.c', 'file.c', 'install.c', 'json.c', 'lines.c', 'number.c',
    'rng.c', 'rows.c', 'text.c', 'text_terminal.c', 'units.c', 'words.c',
    c_args: [
      '-DABA_LIBEXEC_DIR="@0@"'.format(bin_to_prefix / libexec_dir),
      '-DABA_DATA_DIR="@0@"'.format(bin_to_prefix / data_dir),
    ],
    include_directories: analysis_include, dependencies: base_needs),
  include_directories: analysis_include, dependencies: base_needs,
)
