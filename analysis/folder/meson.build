folder_sources = files('events.c', 'line_file.c', 'read.c',
  'trials_columns.c', 'trials_read.c', 'write.c')
folder_dep = declare_dependency(
  link_with: static_library('folder', folder_sources, dependencies: verdict_dep),
  dependencies: verdict_dep,
)
