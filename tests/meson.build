# The tests in C, which need no real library. pytest runs the rest: see ./dev test.
cmocka = dependency('cmocka', required: get_option('tests'), allow_fallback: get_option('tests').enabled())

if cmocka.found()
  subdir('unit')
  subdir('fake')
  executable('table', 'real/table.c', dependencies: core_dep)
endif
if get_option('fuzzers')
  subdir('fuzz')
endif
