stats_dep = declare_dependency(
  link_with: static_library('stats', 'scores.c', 'steps.c', 'student.c',
    'summary.c', dependencies: [base_dep, gsl]),
  dependencies: [base_dep, gsl],
)
