machine_dep = declare_dependency(
  link_with: static_library('machine',
    'attribute.c',
    'checkup.c',
    'cores.c',
    'device.c',
    'heat.c',
    'identity.c',
    'machine.c',
    'pinning.c',
    include_directories: harness_include, dependencies: [base_dep, gsl, supervision_dep]),
  include_directories: harness_include, dependencies: base_dep,
)
