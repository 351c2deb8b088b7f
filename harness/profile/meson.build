profile_needs = [live_dep, folder_dep, report_dep]
profile_dep = declare_dependency(
  link_with: static_library('profile', 'profile.c', dependencies: profile_needs),
  dependencies: profile_needs,
)

programs += {'aba-sampler': {
  'sources': files('digest.c', 'main.c', 'object.c', 'stacks.c'),
  'dependencies': [
    process_dep,
    model_dep,
    libdl,
    dependency('libdw', include_type: 'system'),
    dependency('capstone', include_type: 'system'),
    cc.find_library('iberty'),
  ],
  'install_dir': libexec_dir,
}}
