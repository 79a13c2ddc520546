preload_sources = files(
  'install.c',
  'major.c',
  'pth.c',
)
