"""Is this study sound, and is its test big enough?"""

from cutline.errors import NoFeasibleRuleError
from cutline.results.check import Check
from cutline.study.findings import QUICK_ROWS, data_findings, rule_findings
from cutline.study.sealed import Sealed


def check_study(sealed: Sealed) -> Check:
    rows = sealed.dataset.accounts()
    try:
        selection, rejected = sealed.preview(), {}
    except NoFeasibleRuleError as error:
        selection, rejected = None, error.reasons
    if selection and rows.rows <= QUICK_ROWS:
        findings = selection.findings
    else:
        findings = list(rule_findings(selection)) if selection else []
        findings += data_findings(sealed.dataset, compare_rows=True)
    return Check(
        rows=rows,
        findings=sorted(findings, key=lambda each: not each.serious),
        selection=selection,
        rejected=rejected,
    )
