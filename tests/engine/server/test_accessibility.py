import asyncio

import pytest
from accessibility import assert_accessible


def test_the_check_fails_on_a_fault_even_where_it_is_folded_away(page, address):
    page.goto(address)
    assert_accessible(page)
    fault = "<details><summary>More</summary><input></details>"
    page.evaluate("html => document.body.insertAdjacentHTML('beforeend', html)", fault)
    with pytest.raises(AssertionError, match="label: <input>"):
        assert_accessible(page)


def test_the_browser_leaves_no_event_loop_behind(open_page):
    with open_page() as page:
        page.goto("about:blank")
    assert asyncio.run(asyncio.sleep(0, "done")) == "done"
