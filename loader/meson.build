loader_include = include_directories('.')

loader_sources = files(
  'choose.c',
  'elf_file.c',
  'env.c',
  'file.c',
  'find.c',
  'find_own.c',
  'functions.c',
  'identify.c',
  'ldcache.c',
  'loader.c',
  'log.c',
  'open.c',
  'path.c',
  'process.c',
  'report.c',
  'search.c',
  'set.c',
  'text.c',
  'version.c',
)
