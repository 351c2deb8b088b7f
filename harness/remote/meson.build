remote_dep = declare_dependency(
  link_with: static_library('remote',
    'agent.c', 'connection.c', 'follower.c', 'link.c', 'mirror.c', 'record.c', 'remote.c',
    'upload.c', 'wire.c', dependencies: workflow_dep),
  dependencies: workflow_dep,
)
