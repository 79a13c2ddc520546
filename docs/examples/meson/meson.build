# Uses an installed nvjl, or else a copy of its source in subprojects/nvjl.
project('example', 'c')

compat = dependency('nvjl-compat', fallback: 'nvjl')
executable('unchanged', '../unchanged.c', dependencies: compat, install: true)

nvjl = dependency('nvjl', fallback: 'nvjl')
executable('link', '../link.c', dependencies: nvjl, install: true)
