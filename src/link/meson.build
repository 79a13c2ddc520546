core_include = [public_include, loader_include, include_directories('.')]

core = static_library(
  'core',
  loader_sources,
  'add.c',
  'capture.c',
  'explain.c',
  'functions.c',
  'handles.c',
  'job.c',
  'options.c',
  'output.c',
  'releases.c',
  'say.c',
  'submit.c',
  'target.c',
  'input/cubin.c',
  'input/fatbin.c',
  'input/host.c',
  'input/input.c',
  'input/ltoir.c',
  'input/lz4.c',
  'input/ptx.c',
  'input/sections.c',
  include_directories: core_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
core_dep = declare_dependency(
  include_directories: core_include,
  link_with: core,
  dependencies: libdl,
)

api_sources = files('api/library.c', 'api/link.c', 'api/list.c', 'api/result.c')
api_map = meson.current_source_dir() / 'api/libnvjl.map'

libnvjl = shared_library(
  'nvjl',
  api_sources,
  c_args: '-DNJ_SHARED',
  dependencies: core_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: shared_link_args + ['-Wl,--version-script=' + api_map],
  link_depends: api_map,
  install: true,
  install_dir: dirs['lib'],
  kwargs: wheel ? {'name_suffix': 'so.1'} : {'soversion': '1'},
)

libnvjl_static = static_library(
  'nvjl',
  api_sources,
  objects: core.extract_all_objects(recursive: false),
  include_directories: core_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: true,
  install_dir: dirs['lib'],
)

nvjl_dep = declare_dependency(
  include_directories: public_include,
  link_with: get_option('default_library') == 'static' ? libnvjl_static : libnvjl,
  dependencies: libdl,
)
meson.override_dependency('nvjl', nvjl_dep)
