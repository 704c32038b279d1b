import json

import pytest
from bs4 import BeautifulSoup

from lfsgg_core.drawing.views import View
from lfsgg_core.errors import InputError


def test_labels_survive_the_frame_and_the_page_as_data():
    labels = ["</script><script>alert(1)</script>", "<!--", 'a"b', "&amp;", "猫\u2028"]
    view = View("recall", '<b>"title"</b>', {"labels": labels})
    (frame,) = BeautifulSoup(view._repr_html_(), "html.parser").find_all()
    page = BeautifulSoup(frame["srcdoc"], "html.parser")
    data, _code = page.find_all("script")
    assert json.loads(data.string) == {"labels": labels}
    assert frame["title"] == page.title.string == view.title


def test_a_view_saves_as_a_page_and_as_nothing_else(tmp_path):
    view = View("recall", "猫", {})
    assert view.save(tmp_path / "view.html").read_text(encoding="utf-8") == view.html()
    with pytest.raises(InputError, match=r"must end in \.html"):
        view.save(tmp_path / "view.png")
