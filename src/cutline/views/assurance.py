"""Plain sentences on what is certified, and on what the test is likely to show."""

from collections.abc import Iterator

from cutline.results.inference import Certificate, CertifiedOption, Outlook
from cutline.results.selection import Selection


def assurance_lines(selection: Selection) -> list[str]:
    """The certificate, then the outlook for a test that is still sealed."""
    lines = []
    if selection.certificate:
        lines.append(_certificate(selection.certificate))
    if selection.test_status == "sealed":
        lines += _outlook(selection)
    if selection.if_certified:
        lines.append(_option(selection, selection.if_certified))
    return lines


def _certificate(certificate: Certificate) -> str:
    confidence, risk = _percent(certificate.confidence), _percent(1 - certificate.confidence)
    return (
        f"Certified at {confidence} confidence: {' and '.join(certificate.requirements)}. "
        f"{'Roughly, at' if certificate.approximate else 'At'} most {risk} of such studies certify "
        f"a rule that misses on new rows like validation's ({certificate.basis}). "
        "Drift is not covered."
    )


def _outlook(selection: Selection) -> Iterator[str]:
    for text, outlook in selection.outlook.items():
        yield _prospect(text, outlook)
    if selection.goal_width is not None:
        width = _figure(selection.goal_width, 2)
        yield f"The test's 95% interval for {selection.metric} will be about {width} wide."


def _prospect(text: str, outlook: Outlook) -> str:
    if outlook.chance is None or outlook.width is None:
        return f"Validation cannot say whether the test will confirm {text}."
    chance = f"about {outlook.chance:.0%}"
    if not 0.01 <= outlook.chance <= 0.99:
        chance = "under 1%" if outlook.chance < 0.01 else "over 99%"
    return (
        f"The chance that the test confirms {text} is {chance}, "
        f"with an interval about {_figure(outlook.width, 2)} wide."
    )


def _option(selection: Selection, option: CertifiedOption) -> str:
    setting = f"With goal.confidence = {option.confidence:g}"
    if option.refused:
        return f"{setting}, this rule would be rejected; that run would say what can be certified."
    if option.threshold == selection.threshold:
        return f"{setting}, this same threshold would be certified."
    if option.threshold is None:
        return f"{setting}, this rule would alert on nothing."
    now = selection.validation.metrics[selection.metric]
    return (
        f"{setting}, the threshold would be {option.threshold!r}, and {selection.metric} on "
        f"validation {_figure(option.value)} instead of {_figure(now)}."
    )


def _percent(share: float) -> str:
    return f"{share * 100:.8g}%"


def _figure(value: float | None, digits: int = 3) -> str:
    if value is None:
        return "undefined"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"
