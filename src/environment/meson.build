environment_sources = files(
  'clients.c',
  'environment.c',
  'program.c',
  'trace.c',
)
