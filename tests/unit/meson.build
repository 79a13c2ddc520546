foreach name : ['ldcache', 'path', 'streams', 'text', 'version']
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: [core_dep, cmocka])
  test(name, program, suite: 'unit', timeout: 300)
endforeach

# Only its name matters.
named_as_nvrtc = shared_library('nvrtc', '../fake/driver.c', soversion: '12')
program = executable('test_process', 'test_process.c', dependencies: [core_dep, cmocka, dependency('threads')])
test('process', program, args: named_as_nvrtc, suite: 'unit', timeout: 300)
