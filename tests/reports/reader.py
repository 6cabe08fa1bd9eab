"""A reader with a mouse, a keyboard and a finger, in Chromium or Firefox.

It uses Selenium, because Playwright cannot drive the Firefox that a system installs.
"""

import os
from contextlib import contextmanager

import pytest

from tests.reports.browser import FLAGS, LAPTOP
from tests.reports.programs import need_program

webdriver = pytest.importorskip("selenium.webdriver")
ui = pytest.importorskip("selenium.webdriver.support.ui")
actions = pytest.importorskip("selenium.webdriver.common.actions.action_builder")
pointers = pytest.importorskip("selenium.webdriver.common.actions.pointer_input")
Keys = webdriver.Keys


@contextmanager
def reader_in(browser):
    if browser == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = need_program("firefox-esr", "firefox")
        start, service = webdriver.Firefox, webdriver.FirefoxService(need_program("geckodriver"))
    else:
        options = webdriver.ChromeOptions()
        options.binary_location = need_program("chromium", "chromium-browser")
        start, service = webdriver.Chrome, webdriver.ChromeService(need_program("chromedriver"))
        for flag in FLAGS:
            options.add_argument(flag)
        if os.geteuid() == 0:  # Chromium does not start as root without it
            options.add_argument("--no-sandbox")
    options.add_argument("--headless")
    options.enable_bidi = True  # for a viewport that is narrower than any window
    with start(options=options, service=service) as driver:
        driver.set_window_size(1400, 1000)
        yield Reader(driver)


class Reader:
    """Things on the page are named by CSS selectors, and places in them by fractions."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, file, viewport=LAPTOP):
        self.driver.get("about:blank")
        tab = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=tab, viewport=viewport)
        self.driver.get(file.as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        """The texts of the matches that are displayed."""
        return [each.text for each in self.all(selector) if each.is_displayed()]

    def script(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def wait_for(self, expression, *arguments):
        ui.WebDriverWait(self.driver, 10, 0.05).until(lambda _: self.script(expression, *arguments))

    def box(self, selector):
        """Where the first match is in the viewport."""
        return self.script("arguments[0].getBoundingClientRect().toJSON()", self.all(selector)[0])

    def scroll_to(self, selector):
        found = self.all(selector)[0]
        self.script("arguments[0].scrollIntoView({block: 'center', inline: 'center'})", found)
        return found

    def click(self, selector):
        self.scroll_to(selector).click()

    def choose(self, selector, text):
        ui.Select(self.scroll_to(selector)).select_by_visible_text(text)

    def press(self, key):
        webdriver.ActionChains(self.driver).send_keys(key).perform()

    def trace(self, selector, *places, device="mouse", clicks=1):
        """Press at the first place, move through the others, and let go."""
        self.scroll_to(selector)
        box = self.box(selector)
        pixels = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in places]
        pointer = pointers.PointerInput(device, device)
        steps = actions.ActionBuilder(self.driver, mouse=pointer, duration=50)
        steps.pointer_action.move_to_location(*map(round, pixels[0]))
        for _ in range(clicks):
            steps.pointer_action.pointer_down()
            for place in pixels[1:]:
                steps.pointer_action.move_to_location(*map(round, place))
            steps.pointer_action.pointer_up()
        steps.perform()

    @contextmanager
    def holding(self, key):
        webdriver.ActionChains(self.driver).key_down(key).perform()
        yield
        webdriver.ActionChains(self.driver).key_up(key).perform()
