inspect_sources = files('files.c', 'inflate.c', 'requirements.c', 'zip.c')
