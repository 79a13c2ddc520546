preload_sources = preload_shared_sources + files(
  'enabled.c',
  'frozen.c',
  'install.c',
  'major.c',
  'started.c',
)
