calls_dep = declare_dependency(
  link_with: static_library('calls', 'calls.c', 'conduct.c', 'pace.c', dependencies: [live_dep, gsl]),
  dependencies: live_dep,
)

install_headers('client/aba.h')
install_data('client/aba.h', 'client/aba.py', install_dir: data_dir / 'client')
