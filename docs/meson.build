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
install_data('../CHANGELOG.md', install_dir: get_option('datadir') / 'doc/aba')
install_subdir('.', install_dir: get_option('datadir') / 'doc/aba', strip_directory: true,
  exclude_files: ['meson.build', 'completion.bash'], exclude_directories: ['man'])
