project('mask', 'c')
executable('maskdump', 'main.c', link_with: static_library('mask', 'mask.c'))
