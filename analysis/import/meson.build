import_sources = files(
  'formats.c', 'layout.c', 'merge.c', 'options.c', 'read.c', 'samples.c', 'trials_csv.c',
  'table/arms.c', 'table/columns.c', 'table/meaning.c', 'table/sheet.c', 'table/table.c',
  'table/trials.c',
  'tools/criterion.c', 'tools/documents.c', 'tools/gbench.c',
  'tools/gobench.c', 'tools/hyperfine.c', 'tools/dotnet.c', 'tools/jmh.c', 'tools/llama.c',
  'tools/pyperf.c', 'tools/pytest.c',
)
import_dep = declare_dependency(
  link_with: static_library('import', import_sources, dependencies: folder_dep),
  dependencies: folder_dep,
)
