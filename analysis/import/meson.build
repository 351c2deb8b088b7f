import_sources = files(
  'formats.c', 'merge.c', 'options.c', 'read.c',
  'samples.c', 'trials_csv.c',
  'table/arms.c', 'table/blocks.c', 'table/entry.c', 'table/header.c', 'table/numbers.c',
  'table/sheet.c', 'table/survey.c', 'table/table.c', 'table/trials.c', 'table/uses.c',
  'tools/criterion.c', 'tools/documents.c', 'tools/gbench.c', 'tools/go_survey.c',
  'tools/gobench.c', 'tools/hyperfine.c', 'tools/dotnet.c', 'tools/jmh.c', 'tools/llama.c',
  'tools/pyperf.c', 'tools/pytest.c',
)
import_dep = declare_dependency(
  link_with: static_library('import', import_sources, dependencies: folder_dep),
  dependencies: folder_dep,
)
