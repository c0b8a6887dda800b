"""The experiment `probe`: one expression's values at one place, in failing and passing runs."""

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.syntax import CALLS
from workbench.errors import BadInput
from workbench.experiment.places import statement_before, weights_near
from workbench.experiment.subject import Subject
from workbench.experiment.values import Table, shown_site, table_of
from workbench.facts.contrast import Contrast, Site
from workbench.facts.failure import Place
from workbench.languages.sites import Asked, Probed, ProbeSite, SitePlan


def probe(subject: Subject, place: Place, expression: str, contrast: Contrast) -> Site:
    """Raises BadInput if it does not compile there, or neither run of the pair reaches it."""
    table, site, column = probed_alone(subject, place, Asked(expression), contrast)
    found = shown_site(table, site, [column])
    if not (found.crashing or found.passing):
        raise BadInput(f"`{expression}` gives no value at {place}.", "Choose a line that one of the two runs reaches.")
    return found


def probed_alone(subject: Subject, place: Place, asked: Asked, contrast: Contrast) -> tuple[Table, ProbeSite, int]:
    """The values of a build that has just this site, with the site and the expression's column in it."""
    require_reading(subject.code, place, asked.expression)
    probed = subject.kept((place, asked), lambda: _built(subject, place, asked))
    for site in probed.sites:
        for column in probed.columns(site):
            if site.probes[column].expression == asked.expression:
                return table_of(subject, probed, contrast), site, column
    raise BadInput(f"`{asked.expression}` does not compile at {place}.", "Use the names that are in scope there.")


def require_reading(code: Code, place: Place, source: str) -> None:
    """Raises BadInput unless it is an expression that only reads, at a line with a statement."""
    statement_before(code, place)
    tree = code.dialect.expression(source)
    if tree is None or any(write.value or write.node.type not in CALLS for write in flow.writes([tree])):
        advice = "Write it as in an `if`, without assignments."
        raise BadInput(f"`{source}` is not an expression that only reads.", advice)


def _built(subject: Subject, place: Place, asked: Asked) -> Probed:
    function, statement = statement_before(subject.code, place)
    variables = flow.variables([subject.code.dialect.expression(asked.expression)])
    plan = SitePlan(function, statement, weights_near(function, statement, variables), asked=(asked,))
    return subject.prober.build(subject.prober.sites([plan]))
