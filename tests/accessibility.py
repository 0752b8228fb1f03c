"""axe-core, run on the page that a browser shows."""

from axe_playwright_python.sync_playwright import Axe

# Else axe-core fetches the style sheets again, which the pages' content policy forbids.
_OPTIONS = '{resultTypes: ["violations"], preload: false}'


def assert_accessible(page):
    """Fail on anything serious or critical. What is folded away is checked too."""
    page.wait_for_load_state()
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    violations = page.evaluate(f"""async () => {{
        const folded = [...document.querySelectorAll("details:not([open])")];
        folded.forEach(details => details.open = true);
        const found = await axe.run({_OPTIONS});
        folded.forEach(details => details.open = false);
        return found.violations }}""")
    serious = [
        f"{violation['id']}: {node['html'][:200]}\n{node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
    assert not serious, "\n".join([page.url, *serious])
