bin_PROGRAMS = unfold
unfold_SOURCES = main.c unfold.c unfold.h
