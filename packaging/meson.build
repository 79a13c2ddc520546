# These files name directories relative to themselves, so that an installation can be moved.
facts = {'VERSION': meson.project_version(), 'LIB_TO_INCLUDE': relative['lib_to_include']}

foreach name, dir : {
  'nvjl.pc': 'pkgconfig',
  'nvjl-compat.pc': 'pkgconfig',
  'nvjlConfig.cmake': 'cmake/nvjl',
  'nvjlConfigVersion.cmake': 'cmake/nvjl',
}
  configure_file(
    input: name + '.in',
    output: name,
    configuration: facts,
    install_dir: dirs['lib'] / dir,
    install_tag: 'devel',
  )
endforeach
