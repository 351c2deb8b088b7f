# The search alone, without git or processes, is what the benchmark replays traces through.
bisect_search_dep = declare_dependency(
  link_with: static_library('bisect-search', 'chain.c', 'pair.c', 'search.c', 'staircase.c', 'steps.c',
    dependencies: engine_dep),
  dependencies: engine_dep,
)

bisect_needs = [bisect_search_dep, steps_dep]
bisect_dep = declare_dependency(
  link_with: static_library('bisect',
    'ancestry.c', 'bisection.c', 'results.c', 'results_json.c', 'runner.c', 'section.c',
    'workflow.c', dependencies: bisect_needs),
  dependencies: bisect_needs,
)
