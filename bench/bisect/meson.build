executable('bench-bisect', 'histories.c', 'main.c', dependencies: [workflow_dep, replay_dep])
