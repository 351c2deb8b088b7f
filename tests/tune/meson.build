test('tune-search',
  executable('test-tune-search', 'test_search.c',
    '../../bench/tuning/landscape.c',
    include_directories: '../../bench/tuning', dependencies: [workflow_dep, replay_dep],
    c_args: '-DSHARED_DIR="@0@"'.format(meson.project_source_root() / '..' / 'shared')),
  protocol: 'tap', timeout: 600)
