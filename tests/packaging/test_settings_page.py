from tools import settings_page


def test_the_settings_page_is_current():
    written = settings_page.PAGE.read_text(encoding="utf-8")
    assert written == settings_page.page(), "run `make settings-page`"
