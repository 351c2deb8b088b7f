test('ork-exact', executable('test_exact', 'test_exact.c', files('../../ork/hostlib/exports.c'),
    dependencies: [ork_hostlib_dep, ork_worker_dep]),
  suite: 'ork', timeout: 300)

test('ork-timeline', executable('test_timeline', 'test_timeline.c',
    dependencies: [ork_watch_dep, glib]),
  suite: 'ork')

# Programs that are not ours load the doubles too, so they cannot carry a sanitizer.
shared_module('rknpu_double', 'doubles/driver.c', 'doubles/npu.c',
  dependencies: libdrm.partial_dependency(compile_args: true),
  c_args: ['-O3', '-fno-sanitize=all'], link_args: '-fno-sanitize=all')

ork_runtime_ages = {
  'ork_npu': [],
  'ork_npu_august': ['-DAUGUST'],
  'ork_npu_old': ['-DAUGUST', '-DOLD_NAMES'],
  'ork_npu_early': ['-DAUGUST', '-DOLD_NAMES', '-DEARLY'],
}
foreach name, defines : ork_runtime_ages
  shared_module(name, 'doubles/runtime.c', 'doubles/jobs.c',
    c_args: defines + ['-O2', '-Wno-missing-prototypes', '-Wno-unused-parameter', '-fno-sanitize=all'],
    link_args: '-fno-sanitize=all')
endforeach
