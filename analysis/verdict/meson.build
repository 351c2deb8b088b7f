verdict_dep = declare_dependency(
  link_with: static_library('verdict',
    'arms_needed.c', 'case_evaluation.c', 'claims.c', 'diagnostics.c', 'findings.c',
    'fit.c', 'judge.c', 'profile.c', 'results.c', 'test_plan.c',
    dependencies: method_dep),
  dependencies: method_dep,
)
