search_dep = declare_dependency(
  link_with: static_library('search',
    'bisect_search.c', 'bisection.c', 'race.c', 'staircase.c', 'trend.c', 'tune.c',
    dependencies: verdict_dep),
  dependencies: verdict_dep,
)
