subdir('doctor')
subdir('inspect')
subdir('preload')

# All of the command but main(), so that the fuzzers can link it too.
cli_parts = static_library(
  'cli_parts',
  '../base/child.c',
  '../base/linux/files.c',
  '../base/linux/process.c',
  '../base/print.c',
  '../base/self.c',
  '../base/strings.c',
  'args.c',
  'doctor.c',
  'enable.c',
  'inspect.c',
  'json.c',
  'link.c',
  'outcome.c',
  'probe.c',
  'replay.c',
  'run.c',
  'task.c',
  environment_sources,
  doctor_sources,
  inspect_sources,
  preload_sources,
  worker_sources,
  c_args: '-DNJ_BIN_TO_LIB="@0@"'.format(relative['bin_to_lib']),
  include_directories: core_include,
)

cli_sources = files('main.c')
cli_kwargs = {
  'include_directories': core_include,
  'link_with': [cli_parts, libnvjl_static],
  'dependencies': [libdl, dependency('threads')],
  'install': true,
}

nvjl = executable('nvjl', cli_sources, install_dir: dirs['bin'], kwargs: cli_kwargs)
meson.override_find_program('nvjl', nvjl)
