executable('bench-tuning', 'landscape.c', 'tuning.c', dependencies: [workflow_dep, replay_dep])
