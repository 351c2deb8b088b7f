test('bisect-search',
  executable('test-bisect-search', 'test_search.c',
    '../../bench/bisect/histories.c',
    include_directories: '../../bench/bisect', dependencies: [workflow_dep, replay_dep]),
  protocol: 'tap', timeout: 300)
