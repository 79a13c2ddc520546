public_include = include_directories('.')
compat_include = include_directories('nvjl-compat')

# install_headers() cannot install into a Python package.
foreach header : whole ? ['nvjl.h', 'nvjl-compat/nvJitLink.h'] : []
  install_data(header, rename: header, install_dir: dirs['include'], install_tag: 'devel')
endforeach
