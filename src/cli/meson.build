cli_include = include_directories('.')

cli_support = static_library(
  'cli_support',
  'support/args.c',
  'support/child.c',
  'support/clients.c',
  'support/environment.c',
  'support/files.c',
  'support/front.c',
  'support/install.c',
  'support/print.c',
  'support/program.c',
  'support/pth.c',
  'support/replay.c',
  'support/strings.c',
  'support/task.c',
  'support/trace.c',
  'support/vanished.c',
  c_args: '-DNJ_BIN_TO_LIB="@0@"'.format(relative['bin_to_lib']),
  include_directories: core_include,
)

cli_sources = files(
  'doctor.c',
  'enable.c',
  'inspect.c',
  'link.c',
  'main.c',
  'probe.c',
  'run.c',
  'doctor/check.c',
  'doctor/fix.c',
  'doctor/report.c',
  'doctor/resolve.c',
)
cli_kwargs = {
  'include_directories': [core_include, cli_include],
  'link_with': [cli_support, libnvjl_static],
  'dependencies': libdl,
  'install': true,
}

nvjl = executable('nvjl', cli_sources, install_dir: dirs['bin'], kwargs: cli_kwargs)
meson.override_find_program('nvjl', nvjl)
