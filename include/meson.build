public_include = include_directories('.')
# install_headers() cannot install into a Python package.
install_data('nvjl.h', install_dir: dirs['include'], install_tag: 'devel')
