test('profile-digest',
  executable('test-profile-digest', 'test_digest.c', '../../harness/profile/digest.c',
    dependencies: programs['aba-sampler']['dependencies']),
  protocol: 'tap')
