"""Java, as the stages see it."""

from workbench.code.dialects.java import Java
from workbench.languages.java.build import JavaBuilder
from workbench.languages.managed.language import Managed
from workbench.languages.managed.regression import Form

_TEST = """\
// For JUnit 4. Build first, then run this in the root of the tree, with its input there too.
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

public class WorkbenchRegressionTest {
    @Rule public TemporaryFolder folder = new TemporaryFolder();

    @Test
    public void theInputIsHandled() throws Exception {
        Path copy = Files.copy(Path.of($INPUT), folder.getRoot().toPath().resolve($INPUT));
        Process run = new ProcessBuilder("timeout", "" + $SECONDS, "sh", "-c", $RUN, "sh", copy.toString())
                .redirectErrorStream(true).start();
        String output = new String(run.getInputStream().readAllBytes());
        assertTrue("It timed out, did not start or was killed.", run.waitFor() < 124);
        assertFalse(output, Pattern.compile($MARKS, Pattern.MULTILINE).matcher(output).find());
    }
}
"""
_JUNIT = "/usr/share/java/junit4.jar"
_USAGE = f"javac -cp {_JUNIT} {{}} && java -cp .:{_JUNIT} org.junit.runner.JUnitCore WorkbenchRegressionTest"

LANGUAGE = Managed(Java(), JavaBuilder, Form(_TEST, _USAGE))
