# What both ends need: aba too speaks the protocol, and ends the trial if the supervisor is killed.
supervision_dep = declare_dependency(
  link_with: static_library('supervision', 'basics.c', 'family.c', 'protocol.c',
    include_directories: harness_include),
  include_directories: harness_include,
)

programs += {'aba-supervisor': {
  'sources': files('job.c', 'journal.c', 'launch.c', 'main.c', 'meter.c', 'repair.c',
    'trial_tree.c', 'turns.c'),
  # With lazy binding, the first trial would be timed together with the look-up of execve.
  'dependencies': [supervision_dep, declare_dependency(link_args: '-Wl,-z,now')],
  'install_dir': libexec_dir,
}}
