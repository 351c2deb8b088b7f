executable('loop-work', 'work.c', include_directories: '../../harness/calls/client')
