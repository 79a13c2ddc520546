subdir('link')
subdir('dropin')
subdir('cli')
if wheel
  subdir('python')
endif
