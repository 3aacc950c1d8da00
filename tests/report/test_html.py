"""The filters that put text into a page."""

from escbench.report.html import _with_code


def test_backticks_become_code_and_all_else_stays_text():
    assert _with_code("<b> `a<b` & c") == "&lt;b&gt; <code>a&lt;b</code> &amp; c"
