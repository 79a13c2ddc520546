foreach name : ['ldcache', 'path', 'text', 'version']
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: [core_dep, cmocka])
  test(name, program, suite: 'unit')
endforeach
