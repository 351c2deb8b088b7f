test_schedule = executable('test_schedule', 'test_schedule.c',
  dependencies: replay_dep)
foreach method : ['2', '3']
  test('schedule-method-' + method, test_schedule, args: method, protocol: 'tap', timeout: 300)
endforeach
test('randomisation', executable('test_randomisation', 'test_randomisation.c',
  dependencies: replay_dep), protocol: 'tap', timeout: 300)
test('sliced', executable('test_sliced', 'test_sliced.c',
  dependencies: [engine_dep, gsl]), protocol: 'tap', timeout: 300)
