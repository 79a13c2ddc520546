api_sources = files(fs.read('sources.txt').split())
api_map = meson.current_source_dir() / 'libnvjl.map'

libnvjl = shared_library(
  'nvjl',
  api_sources,
  c_args: '-DNVJL_BUILD_SHARED',
  dependencies: core_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: shared_link_args + ['-Wl,--version-script=' + api_map],
  link_depends: api_map,
  build_by_default: false,
  install: wants_shared,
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
  build_by_default: false,
  install: whole,
  install_dir: dirs['lib'],
)

nvjl_dep = declare_dependency(
  include_directories: public_include,
  link_with: get_option('default_library') == 'static' ? libnvjl_static : libnvjl,
  dependencies: libdl,
)
meson.override_dependency('nvjl', nvjl_dep)
