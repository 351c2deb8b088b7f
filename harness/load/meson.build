programs += {'aba-load': {
  'sources': files('main.c'),
  'dependencies': [supervision_dep, threads],
  'install_dir': libexec_dir,
}}
