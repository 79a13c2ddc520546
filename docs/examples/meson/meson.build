# Uses an installed nvjl, or else a copy of its source in subprojects/nvjl.
project('example', 'c')

nvjl = dependency('nvjl', fallback: 'nvjl', default_options: ['default_library=static'])
executable('link', '../link.c', dependencies: nvjl)
