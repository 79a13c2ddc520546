foreach name : ['capture', 'elf', 'input', 'ldcache', 'version']
  executable(
    'fuzz_' + name,
    name + '.c',
    include_directories: [core_include, cli_include],
    link_with: [cli_support, libnvjl_static],
    dependencies: libdl,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
