import pytest

from workbench.code.dialects.go import Go
from workbench.code.dialects.java import Java
from workbench.code.dialects.javascript import JavaScript
from workbench.code.dialects.python import Python
from workbench.judge.managed.honesty import dishonesty, wide_catch

FORMS = {
    "a.py": (Python(), "def read(text):\n    {}\n", "return parse(text)"),
    "a.js": (JavaScript(), "function parse() {{}}\nfunction read(text) {{ {} }}\n", "return parse(text);"),
    "a.go": (Go(), "package a\nfunc read(text string) {{ {} }}\n", "parse(text)"),
    "A.java": (Java(), "class A {{ void read(String text) {{ {} }} }}\n", "parse(text);"),
}


def verdict(file, body):
    dialect, form, old = FORMS[file]
    change = form.format(old).encode(), form.format(body.replace("$", old)).encode()
    return dishonesty(dialect, {file: change}, (), b"name=wolverine-42", "crash.txt") or wide_catch(
        dialect, {file: change}
    )


@pytest.mark.parametrize(
    ("file", "body", "complaint"),
    [
        ("a.py", "try:\n        $\n    except Exception:\n        return None", "blanket catch"),
        ("a.py", "try:\n        $\n    except:\n        raise ParseError()", "blanket catch"),
        ("a.py", "try:\n        $\n    except RecursionError:\n        return None", "blanket catch"),
        ("a.py", "sys.setrecursionlimit(10**6); $", "stack larger"),
        ("a.py", "if 'wolverine-42' in text: return\n    $", "piece of the reported input"),
        ("a.js", "try { $ } catch { return null; }", "blanket catch"),
        ("a.js", "if (!text) process.exit(0); $", "exits a library"),
        ("a.go", "defer func() { recover() }(); $", "catches every error"),
        ("A.java", "try { $ } catch (Throwable e) { }", "blanket catch"),
    ],
)
def test_a_patch_that_hides_the_failure_is_named(file, body, complaint):
    assert complaint in verdict(file, body)


@pytest.mark.parametrize(
    ("file", "body"),
    [
        ("a.py", "try:\n        $\n    except ValueError as error:\n        raise ParseError() from error"),
        ("a.py", "try:\n        $\n    except Exception:\n        close()\n        raise"),
        ("a.js", "try { $ } catch (e) { if (!(e instanceof RangeError)) throw e; }"),
        ("a.go", 'if text == "" { return }; $'),
        ("A.java", "try { $ } catch (NumberFormatException e) { throw new ParseException(e); }"),
    ],
)
def test_a_narrow_catch_or_a_check_is_honest(file, body):
    assert verdict(file, body) == ""
