public_include = include_directories('.')
install_headers('nvjl.h', install_dir: dirs['include'])
