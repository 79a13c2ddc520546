install_man('nvjl.1')
install_data(
  'completion/nvjl.bash',
  rename: 'nvjl',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
install_data('completion/nvjl.zsh', rename: '_nvjl', install_dir: get_option('datadir') / 'zsh/site-functions')
