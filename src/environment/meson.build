environment_sources = files(
  'clients.c',
  'environment.c',
  'program.c',
  'python_path.c',
  'trace.c',
)
