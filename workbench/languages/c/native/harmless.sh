#!/bin/sh
# Stands in for the tools that would take a program's symbols away, or compile it somewhere else.
name=${0##*/}
case $name in
*strip)
    file= output=
    while [ $# -gt 0 ]; do
        case $1 in
            -o) output=$2; shift ;;
            -R|-K|-N) shift ;;
            -*) ;;
            *) file=$1 ;;
        esac
        shift
    done
    [ -z "$output" ] || cp -- "$file" "$output"
    ;;
*objcopy)
    for word; do
        shift
        case $word in -S|-g|--strip-all|--strip-debug|--strip-unneeded) ;; *) set -- "$@" "$word" ;; esac
    done
    PATH=$WB_PATH exec "$name" "$@"
    ;;
*)
    case $1 in -*|"") exit 0 ;; esac # a question for the cache itself
    exec "$@"
    ;;
esac
