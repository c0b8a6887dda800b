"""Go, as the stages see it."""

from workbench.code.dialects.go import Go
from workbench.languages.go.build import GoBuilder
from workbench.languages.managed.language import Managed
from workbench.languages.managed.regression import Form

_TEST = """\
// Build first, then run this in the root of the tree, with its input beside it.

//go:build regression

package regression_test

import (
\t"os"
\t"os/exec"
\t"path/filepath"
\t"regexp"
\t"strconv"
\t"testing"
)

func TestTheInputIsHandled(t *testing.T) {
\tdata, err := os.ReadFile($INPUT)
\tinput := filepath.Join(t.TempDir(), $INPUT)
\tif err != nil || os.WriteFile(input, data, 0o600) != nil {
\t\tt.Fatal("the input cannot be copied")
\t}
\trun := exec.Command("timeout", strconv.Itoa($SECONDS), "sh", "-c", $RUN, "sh", input)
\toutput, _ := run.CombinedOutput()
\tif status := run.ProcessState.ExitCode(); status < 0 || status >= 124 {
\t\tt.Fatal("it timed out, did not start or was killed")
\t}
\tif regexp.MustCompile("(?m)" + $MARKS).Match(output) {
\t\tt.Fatalf("the failure is back: %s", output)
\t}
}
"""

LANGUAGE = Managed(Go(), GoBuilder, Form(_TEST, "go test -count=1 {}"))
