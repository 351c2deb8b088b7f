method_dep = declare_dependency(
  link_with: static_library('method',
    'contrast.c', 'estimate.c', 'method.c', 'trial_index.c',
    'v1/refine.c', 'v1/regression.c', 'v1/v1.c',
    'v2/draws.c', 'v2/refine.c', 'v2/return_check.c', 'v2/schedule.c', 'v2/score.c',
    'v2/shift_test.c', 'v2/v2.c',
    'v3/level.c', 'v3/screen.c', 'v3/shapes.c', 'v3/v3.c',
    # Scoring a series is most of the time between trials. This reorders no sum.
    c_args: '-ftree-vectorize',
    dependencies: [model_dep, stats_dep]),
  dependencies: [model_dep, stats_dep],
)
