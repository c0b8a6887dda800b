import pytest

from workbench.errors import Cancelled
from workbench.runtime.debugger.scope import ScopeReader

MAIN = """\
#include <stddef.h>
struct secret;
typedef enum { OFF, ON = 5 } mode;
typedef struct { size_t len; char text[8]; union { int number; float real; }; struct secret *hidden; } row;
extern int shared_count;
static unsigned short limit = 3;
int peek(struct secret *secret, long at);
static int fill(const row *r, mode m) {
    int total = limit + shared_count;
    for (int i = 0; i < 2; i++) {
        total += i;
        char total = 1;
        if (total) goto done;
    }
done:;
    int late = peek(r->hidden, m);
    return total + late;
}
int main(void) { row r = {0}; return fill(&r, ON); }
"""
LIBRARY = """\
struct secret { int code; };
int shared_count;
int peek(struct secret *secret, long at) {
    return secret ? secret->code : at;
}
"""
CLASSES = """\
#include <vector>
namespace io {
struct Base { virtual ~Base() {} long pos = 0; };
struct Reader : Base {
    bool open = true;
    int sum(const std::vector<int> &items);
};
int Reader::sum(const std::vector<int> &items) {
    for (int item : items)
        pos += item;
    return open;
}
}
int main() { return io::Reader().sum({1}); }
"""


@pytest.fixture(scope="module", params=["gcc", "clang"])
def target(request, build_target):
    cc = f"{request.param} -O0 -g"
    line = f"{cc} -shared -fPIC lib/main.c -o libpeek.so && mkdir out && cd out"
    line += f" && {cc} ../main.c -L.. -lpeek -o ../program"
    return build_target({"main.c": MAIN, "lib/main.c": LIBRARY}, line, modules=["libpeek.so"])


@pytest.fixture(scope="module")
def reader(target):
    reader = ScopeReader(target)
    yield reader
    reader.close()


def named(reader, file, line):
    return {variable.name: variable for variable in reader.variables(file, line)}


def test_a_line_sees_what_is_declared_before_it(reader):
    found = named(reader, "main.c", 11)
    roles = {name: variable.role for name, variable in found.items() if name != "shared_count"}
    assert roles == {"i": "local", "total": "local", "r": "argument", "m": "argument", "limit": "global"}
    assert found["total"].line == 9
    assert named(reader, "main.c", 13)["total"].line == 12


def test_types_are_followed_through_typedefs_and_anonymous_members(reader):
    found = named(reader, "main.c", 17)
    row = reader.type(reader.type(found["r"].type).target)
    fields = {name: reader.type(key) for name, key in row.fields}
    assert list(fields) == ["len", "text", "number", "real", "hidden"]
    assert (fields["len"].name, fields["len"].size, fields["len"].signed) == ("size_t", 8, False)
    assert (fields["text"].kind, fields["text"].length, fields["number"].signed) == ("array", 8, True)
    assert reader.type(found["m"].type).enumerators == (("OFF", 0), ("ON", 5))


def test_a_struct_has_fields_only_where_it_is_defined(reader):
    inside = reader.type(reader.type(named(reader, "lib/main.c", 4)["secret"].type).target)
    row = reader.type(reader.type(named(reader, "main.c", 17)["r"].type).target)
    outside = reader.type(reader.type(dict(row.fields)["hidden"]).target)
    assert ([name for name, _ in inside.fields], outside.fields) == (["code"], ())


def test_functions_and_globals_are_found_in_libraries(reader):
    peek = reader.type(reader.function("peek").type)
    assert [reader.type(key).name for key in (peek.target, peek.fields[1][1])] == ["int", "long"]
    assert reader.function("fill").line == 8
    assert reader.type(reader.lookup("shared_count", "main.c").type).kind == "int"
    assert (reader.function("limit"), reader.lookup("absent", "main.c")) == (None, None)
    assert reader.variables("absent.c", 1) == reader.variables("main.c", 999) == ()


def test_keys_outlive_a_cancelled_question(target):
    reader = ScopeReader(target)
    key = named(reader, "main.c", 17)["m"].type
    target.sandbox.cancelled.set()
    with pytest.raises(Cancelled):
        reader.variables("main.c", 9)
    target.sandbox.cancelled.clear()
    assert reader.type(key).name == "mode"
    reader.close()


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_method_sees_its_members_and_those_it_inherits(build_target, compiler):
    reader = ScopeReader(build_target({"a.cc": CLASSES}, f"{compiler} $FLAGS a.cc -o program"))
    found = named(reader, "a.cc", 10)
    roles = {name: variable.role for name, variable in found.items()}
    assert roles == {"item": "local", "this": "argument", "items": "argument", "open": "member", "pos": "member"}
    assert reader.type(found["items"].type).kind == "struct"
    assert reader.type(reader.type(reader.function("io::Reader::sum").type).target).name == "int"
    reader.close()
