situation_dep = declare_dependency(
  link_with: static_library('situation', 'noise.c', 'situation.c',
    dependencies: [replay_dep, schedule_dep]),
  dependencies: [replay_dep, schedule_dep],
)
calibration = executable('calibration', 'main.c', 'methods.c', 'table.c', dependencies: situation_dep)

traces = meson.project_source_root() / '..' / 'shared' / 'noise'
trace_args = import('fs').is_dir(traces) ? ['--traces', traces] : []
# The tests replay one row of each kind, and the benchmark replays them all.
sample = '^(No change \\| (Gaussian|period 2|rhythm of six|public/jetson-gpu-pinned)' + \
  '|No change, 3 arms \\| period 3|No change, 3 blocks, extended.*|\\+10% \\| (pinned|period 3)' + \
  '|\\+4.5%, sliced.*|One median, sliced, against Gaussian.*|.*after 25 trials.*quiet' + \
  '|(3x|Slows).*(ten|%) \\| (quiet|public/rebench-cd)|\\+3%, `not worse` \\| Gaussian)$'
test('calibration', calibration,
  args: ['--quick', '--replays', '150', '--only', sample] + trace_args, timeout: 600)
benchmark('calibration', calibration, args: trace_args, timeout: 0)
benchmark('judge-scale', executable('judge-scale', 'scale.c', dependencies: situation_dep), timeout: 0)
