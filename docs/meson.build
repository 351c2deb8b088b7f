man_dir = get_option('mandir')

scdoc = find_program('scdoc', required: false, native: true)
pages = {'aba-ork.1': files('man/aba-ork.1.scd')}
# aba(1) takes its commands and flags from aba's own help, so a cross build goes without it.
if not meson.is_cross_build()
  pages += {'aba.1': custom_target('aba.1.scd', input: 'man/aba.1.scd.in', output: 'aba.1.scd',
    command: [find_program('man/from_help.py'), built['aba'], '@INPUT@', '@OUTPUT@'])}
endif
foreach page, source : scdoc.found() ? pages : {}
  custom_target(page, input: source, output: page, command: scdoc,
    feed: true, capture: true, install: true, install_dir: man_dir / 'man1')
endforeach

custom_target('aba-experiment.5', input: 'experiment-file.md', output: 'aba-experiment.5',
  command: [find_program('man/from_markdown.py'), '@INPUT@', '@OUTPUT@'],
  install: true, install_dir: man_dir / 'man5')

install_data('experiment.schema.json', install_dir: data_dir)
install_data('completion.bash', rename: 'aba',
  install_dir: get_option('datadir') / 'bash-completion/completions')

# The manual links to the README, the benchmarks and the experiments, so it is installed with them,
# laid out as in the checkout.
doc_dir = get_option('datadir') / 'doc/aba'
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: doc_dir)
install_data('../analysis/method/v1/README.md', install_dir: doc_dir / 'analysis/method/v1')
install_subdir('.', install_dir: doc_dir / 'docs', strip_directory: true,
  exclude_files: ['meson.build', 'completion.bash'])
install_subdir('../bench', install_dir: doc_dir / 'bench', strip_directory: true)
install_subdir('../results', install_dir: doc_dir / 'results', strip_directory: true)
install_symlink('experiments', pointing_to: '../../aba/experiments', install_dir: doc_dir)
