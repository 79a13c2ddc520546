# cmocka builds with CMake. On Linux with glibc, its one source file needs only these answers.
project('cmocka', 'c', version: '1.1.5', default_options: ['c_std=gnu99', 'warning_level=0', 'werror=false'])

answers = ['-D_GNU_SOURCE']
foreach have : [
  'CLOCK_REALTIME',
  'GCC_THREAD_LOCAL_STORAGE',
  'INTTYPES_H',
  'SIGLONGJMP',
  'SIGNAL_H',
  'STRINGS_H',
  'STRSIGNAL',
  'STRUCT_TIMESPEC',
]
  answers += '-DHAVE_' + have
endforeach

headers = include_directories('include', is_system: true)
cmocka = static_library('cmocka', 'src/cmocka.c', c_args: answers, include_directories: headers)
cmocka_dep = declare_dependency(link_with: cmocka, include_directories: headers)
