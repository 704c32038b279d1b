"""Operating each view in a browser, as a student would. Each function takes the view's frame."""

import re

from playwright.sync_api import expect


def tree_search(view):
    """For the teaching pair."""
    expect(view.locator("#exact")).to_have_text("4 of 5")
    expect(view.locator("#shown")).to_have_text("0 of 5")
    for _ in range(5):
        view.get_by_role("button", name="Next").click()
    expect(view.locator("#shown")).to_have_text("2 of 5")
    expect(view.locator(".story")).to_contain_text("The search ends, and returns 2.")
    for hits in (3, 4):
        view.get_by_role("slider", name="Branching B").press("ArrowRight")
        expect(view.locator("#heuristic")).to_have_text(f"{hits} of 5")
        expect(view.locator(".arrow.hit")).to_have_count(2 * hits)
    view.locator(".choice").first.click()
    expect(view.locator("#shown")).to_have_text("0 of 5")
    view.get_by_role("button", name="Exact mapping").press("Enter")
    expect(view.locator(".arrow.hit")).to_have_count(8)
    expect(view.locator(".arrow.missed")).to_have_text("next to")


def decoding(view):
    assert view.locator("#options .nucleus").count() >= 1
    expect(view.locator(".token:not(.later)")).to_have_count(1)
    view.get_by_role("slider", name="Token").press("End")
    expect(view.locator(".token.later")).to_have_count(0)
    chosen = view.locator("#options .chosen td").first
    expect(chosen).to_have_text(view.locator(".token").last.inner_text())
    view.get_by_role("slider", name="Token").press("Home")

    tokens = view.locator(".token").all_text_contents()
    if len(tokens) >= 5:  # a barely trained model may end at once
        view.get_by_role("button", name="Next").click()
        expect(chosen).to_have_text(tokens[1])
        row = len(tokens) // 5 - 1
        view.locator(".sequence tr").nth(1 + row).hover()
        names = tokens[5 * row : 5 * row + 5]
        expected = [tokens[1], "".join(names[:2]), "".join(names[2:4]), names[4]]
        expect(view.locator("#maps figcaption b")).to_have_text(expected)
        expect(view.locator("#maps canvas")).to_have_count(view.locator("#maps img").count())
    view.get_by_role("radio", name="greedy").check()
    expect(view.locator("#options .nucleus")).to_have_count(0)
    expect(view.locator("#options tr").first).to_have_class(re.compile("chosen"))


def pairs(view):
    subject, object_ = (view.get_by_role("combobox", name=name) for name in ("subject", "object"))
    names = subject.locator("option").all_text_contents()
    subject.select_option(index=0)
    object_.select_option(index=1)
    expect(view.locator(".box")).to_have_text(names[:2])
    view.get_by_role("button", name="Swap").press("Enter")
    expect(view.locator(".box")).to_have_text(names[1::-1])
    view.locator(".matrix td[title]").last.click()
    expect(view.locator(".box")).to_have_text([names[-1], names[-2]])
    expect(view.locator("canvas")).to_have_count(2)

    hypotheses = view.locator(".factors tr.chosen").all()
    assert len(hypotheses) == view.locator(".factors tbody").count() >= 1
    for row in hypotheses:
        texts = row.locator(".bar").all_text_contents()
        related, group, conditional, score = (float(text.replace("<0.001", "0")) for text in texts)
        assert abs(related * group * conditional - score) < 0.002


def recall(view):
    slider = view.get_by_role("slider", name="K")
    for rule in ("unlimited", "three", "one"):
        view.get_by_role("radio", name=rule).check()
        shares = []
        for key in ("Home", "End"):
            slider.press(key)
            hits, total = (view.locator(f"#truths {part}").count() for part in (".hit", "tr"))
            shares.append(int(view.locator(f"#{rule}").inner_text().removesuffix("%")))
            assert abs(shares[-1] - 100 * hits / total) <= 0.5
        assert shares[0] <= shares[1]
    slider.press("Home")
    expect(view.locator("#ranking tr.current")).to_have_count(1)
    view.locator("#ranking tr").first.press("ArrowDown")
    subject, object_ = view.locator(".box").all_text_contents()
    expected = re.compile(f"^{re.escape(subject)} .* {re.escape(object_)}$")
    expect(view.locator("#ranking tr").nth(1).locator("td").nth(1)).to_have_text(expected)


DRIVERS = {driver.__name__: driver for driver in (tree_search, decoding, pairs, recall)}


def assert_fits(frame):
    """The frame has taken its content's height, and nothing spills out of its side."""
    frame.scroll_into_view_if_needed()
    frame.page.wait_for_function(
        """frame => {
            const { body, documentElement: root } = frame.contentDocument;
            return body.offsetHeight > 200 && Math.abs(body.offsetHeight - frame.clientHeight) <= 1
                && root.scrollWidth <= frame.clientWidth;
        }""",
        arg=frame.element_handle(),
    )
