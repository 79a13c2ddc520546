# Each NAME.c is a fuzzer, and NAME.py makes its seeds.
sources = run_command('find', meson.current_source_dir(), '-name', '*.c', check: true)
foreach source : sources.stdout().strip().split('\n')
  executable(
    'fuzz_' + fs.stem(source),
    fs.name(source),
    include_directories: core_include,
    link_with: [cli_parts, libnvjl_static],
    dependencies: libdl,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
