project('aba', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.61.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
libexec_dir = get_option('libexecdir') / 'aba'
data_dir = get_option('datadir') / 'aba'

# Fused multiply-add would make a stored run give other digits on another machine.
add_project_arguments(
  '-D_GNU_SOURCE', '-DABA_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off', '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes',
  language: 'c',
)

libm = cc.find_library('m')
libdl = cc.find_library('dl')
threads = dependency('threads')
# With these, the compiler warns of any call that is newer than the version asked for.
glib_version = '2.70'
glib = dependency('glib-2.0', version: '>=' + glib_version, include_type: 'system')
foreach bound : ['MIN_REQUIRED', 'MAX_ALLOWED']
  add_project_arguments(
    '-DGLIB_VERSION_@0@=GLIB_VERSION_@1@'.format(bound, glib_version.underscorify()), language: 'c')
endforeach

# Sub-folders describe their programs and loadable modules in these two tables, and they are
# built here, side by side at the top of the build tree, where they look for each other.
# Each entry is {name: {'sources': [...], 'dependencies': [...], 'install_dir': ...}}.
programs = {}
modules = {}

subdir('analysis')
subdir('harness')
subdir('ork')

built = {}
foreach name, target : programs
  built += {name: executable(name, target['sources'],
    dependencies: target['dependencies'], install: true, install_dir: target['install_dir'])}
endforeach
foreach name, target : modules
  built += {name: shared_module(name, target['sources'],
    dependencies: target['dependencies'], install: true, install_dir: target['install_dir'])}
endforeach

install_subdir('experiments', install_dir: data_dir)
subdir('docs')

if get_option('tests')
  subdir('bench/replay')
  subdir('tests')
  subdir('bench')
endif
