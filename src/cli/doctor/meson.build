doctor_sources = files(
  'check.c',
  'fix.c',
  'report.c',
  'resolve.c',
)
