#!/bin/sh
# Stands in for every C and C++ compiler during a build, so that a Makefile which ignores $CFLAGS
# is still sanitized. It records how each source is compiled, and turns a one-line build of many
# sources into parallel compiles that are redone only when stale.
case ${0##*/} in *++*) real=$WB_CXX ;; *) real=$WB_CC ;; esac

# Drops the arguments that match the case pattern $1; those in $2 take a value, which goes too.
without() {
    echo "skip=; for word; do shift; if [ -n \"\$skip\" ]; then skip=; continue; fi
        case \$word in $2) skip=1 ;; $1) ;; *) set -- \"\$@\" \"\$word\" ;; esac; done"
}

linking=1 split=1 engine= trial= previous=
for word; do
    shift
    case $word in
        conftest*|*/CMakeScratch/*|*/CMakeTmp/*|*cmTC_*|CMakeC*CompilerId.*|*/meson-private/*) trial=1 ;;
        -E|-M|-MM|--version|-Wl,--version|-dump*|-print-*|--print-*) trial=1 ;;
        -c|-S|-fsyntax-only|-r) linking= ;;
        -x*|-MD|-MMD|-include) split= ;;
        -static|-static-pie|-Wl,--no-undefined|-Wl,-z,defs|-flto*) continue ;;
        -s|--strip-*) [ "$previous" = -Xlinker ] || continue; word=-O0 ;; # that takes a flag, so it gets an idle one
        -Wl,*-[sS]*) word=$(printf '%s,' "$word" | sed -E 's/,(-s|-S|--strip-all|--strip-debug),/,-O0,/g; s/,$//') ;;
        -gsplit-dwarf|-f*-prefix-map=*) continue ;; # a crash's lines are found by the paths in the program
        -fdiagnostics-color*|-fcolor-diagnostics) continue ;; # messages are read by a program
        -fsanitize=*fuzzer-no-link*) continue ;;
        -fsanitize=*fuzzer*) engine=$WB_TOOLS/fuzz_main.o; continue ;;
    esac
    previous=$word
    set -- "$@" "$word"
done
case $* in -v|-V|"") trial=1 ;; esac
if [ -n "$trial" ]; then
    # A configure test is several times faster without a sanitizer.
    eval "$(without '-fsanitize=*' --none)"
    exec "$real" "$@"
fi

is_source() { case $1 in -*) false ;; *.c|*.cc|*.cpp|*.cxx|*.C) true ;; *) false ;; esac; }
key() { printf '%s\n' "$PWD" "$@" | cksum | tr ' ' -; }
fresh() { [ -f "$1" ] && [ -z "$(find -L $(sed 's/^.*: //; s/\\$//' "$1.d") -newer "$1" -print -quit 2>&1)" ]; }

# Records the source $1, and compiles it to the object $2 if there is one.
compile() {
    source=$1 object=$2
    shift 2
    eval "$(without '-c|-M*|-l*|-L*|-Wl,*|-o*|-shared|[!-]*.[coaC]|[!-]*.c[cpx]*|[!-]*.so|[!-]*.so.[0-9]*' '-o|-M[FTQ]|-Xlinker')"
    printf '%s\0' "$PWD" "$source" "$real" "$@" > "$WB_STATE/commands/$(key "$source")"
    [ -z "$object" ] || fresh "$object" || {
        rm -f "$object"
        "$real" "$@" $WB_COMPILE -MMD -MF "$object.d" -c "$source" -o "$object"
    }
}

[ -n "$linking" ] || split=
this=$(key "$@") running=0
for word; do
    is_source "$word" || continue
    compile "$word" "${split:+$WB_STATE/objects/$this-$(key "$word").o}" "$@" &
    running=$((running + 1))
    [ $((running % (WB_JOBS * 4))) -ne 0 ] || wait
done
wait
[ -n "$linking" ] || exec "$real" "$@" $WB_COMPILE
[ -n "$split" ] || exec "$real" "$@" $WB_COMPILE -x none $engine $WB_LINK

for word; do
    shift
    if is_source "$word"; then
        word=$WB_STATE/objects/$this-$(key "$word").o
        [ -f "$word" ] || exit 1
    fi
    set -- "$@" "$word"
done
exec "$real" "$@" $engine $WB_LINK
