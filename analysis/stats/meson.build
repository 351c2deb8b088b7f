stats_dep = declare_dependency(
  link_with: static_library('stats', 'scores.c', 'steps.c', 'student.c',
    'summary.c',
    # The tuner spends most of its time in short loops here, which this unrolls. It reorders no sum.
    c_args: '-fpeel-loops', dependencies: [base_dep, gsl]),
  dependencies: [base_dep, gsl],
)
