executable('spec-probe', 'spec_probe.c', dependencies: workflow_dep)
executable('spec-keys', 'spec_keys.c', dependencies: spec_dep)
