programs += {'aba': {
  'sources': files(
    'cmd_catalogue.c', 'cmd_doctor.c', 'cmd_plan.c', 'cmd_report.c',
    'commands.c', 'exports.c', 'history.c', 'main.c',
    'overwrite.c', 'plots.c', 'print.c',
  ),
  'dependencies': [remote_dep],
  'install_dir': get_option('bindir'),
}}
