# name: major, minor, the start of the functions that it lacks, flags
variants = {
  '12.0': [12, 0, ['Version', 'GetLinkedLTOIR'], []],
  '12.4': [12, 4, ['GetLinkedLTOIR'], []],
  '12.8': [12, 8, ['GetLinkedLTOIR'], []],
  '12.17': [12, 17, [], []],
  '13.0': [13, 0, ['GetLinkedLTOIR'], []],
  '13.17': [13, 17, [], []],
  'incomplete': [12, 8, ['Complete'], []],
  'hollow': [12, 8, ['Destroy'], []],
  'stub': [12, 9, [], ['-DFAKE_STUB']],
  'liar': [12, 9, [], ['-DFAKE_LIAR']],
  'unloadable': [12, 9, [], ['-DFAKE_UNLOADABLE']],
}
families = ['Create', 'Destroy', 'Add', 'Complete', 'GetLinkedCubin', 'GetLinkedPtx']
families += ['GetLinkedLTOIR', 'GetErrorLog', 'GetInfoLog', 'Version']

fakes = []
foreach name, variant : variants
  major = variant[0]
  has_plain_names = 'Version' not in variant[2]
  symbols = has_plain_names ? ['__nvJitLinkAPI', 'fake_*'] : []
  foreach family : families
    if family in variant[2]
      continue
    endif
    symbols += has_plain_names ? ['nvJitLink' + family + '*'] : []
    foreach minor : range(family == 'Version' ? 0 : variant[1] + 1)
      symbols += '__nvJitLink@0@*_@1@_@2@'.format(family, major, minor)
    endforeach
  endforeach

  map = configure_file(
    input: 'fake.map.in',
    output: name + '.map',
    configuration: {'MAJOR': major, 'SYMBOLS': '; '.join(symbols)},
  )
  fakes += shared_module(
    'fake-' + name,
    'fake.c',
    name_prefix: '',
    c_args: ['-DFAKE_MAJOR=@0@'.format(major), '-DFAKE_MINOR=@0@'.format(variant[1]), variant[3]],
    include_directories: root_include,
    link_args: [
      '-Wl,-soname,libnvJitLink.so.@0@'.format(major),
      '-Wl,--version-script=' + meson.current_build_dir() / name + '.map',
    ],
    link_depends: map,
  )
endforeach

shared_library('cuda', 'driver.c', name_suffix: 'so')
shared_library('uda', 'driver.c', name_prefix: 'libc', name_suffix: 'so.1')

constructor = shared_module('constructor', 'constructor.c', include_directories: root_include, dependencies: libdl)

scenario = static_library('scenario', 'scenario.c', include_directories: core_include, dependencies: cmocka)
places = {
  'FAKES': meson.current_build_dir(),
  'DROPIN_12': dropins['12'].full_path(),
  'DROPIN_13': dropins['13'].full_path(),
  'WORKER': nvjl_worker.full_path(),
  'ALIAS': dropin_alias.full_path(),
}

foreach name : ['rejection', 'choice', 'missing', 'api', 'embedding', 'traps', 'allocation', 'isolation']
  # Allocations can be made to fail only in code that is linked into the test.
  own = name == 'allocation'
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    objects: own ? dropins['12'].extract_all_objects(recursive: false) : [],
    include_directories: core_include,
    link_with: [scenario, own ? libnvjl_static : libnvjl],
    link_args: own ? '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup' : [],
    dependencies: [cmocka, libdl, dependency('threads')],
  )
  test(name, program, env: places, depends: [fakes, constructor, dropins['12'], dropin_alias, nvjl_worker], suite: 'fake', timeout: 300)
endforeach
