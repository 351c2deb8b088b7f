report_sources = files(
  'format/html.c', 'format/page.c', 'format/quantity.c', 'format/table.c', 'format/tables_only.c',
  'format/text.c', 'format/wiki.c',
  'functions.c', 'origin.c', 'section.c', 'update.c',
  'experiment/advice.c',
  'experiment/answer.c', 'experiment/benchmarks.c', 'experiment/data.c', 'experiment/details.c',
  'experiment/moved.c', 'experiment/notes.c', 'experiment/plot_data.c', 'experiment/ranking.c',
  'experiment/rows.c', 'experiment/rulings.c', 'experiment/section.c', 'experiment/so_far.c',
  'experiment/view.c',
  'gate/ci.c', 'gate/gate.c',
  'bisect/results.c', 'bisect/section.c',
  'trend/json.c', 'trend/section.c', 'trend/words.c',
  'tune/results.c', 'tune/section.c',
)
report_needs = [search_dep, folder_dep]
report_dep = declare_dependency(
  link_with: static_library('report', report_sources, dependencies: report_needs),
  dependencies: report_needs,
)
