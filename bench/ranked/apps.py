"""Four apps, each with its fixture scripts and with one short script for each of its pages."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rig import FIXTURES, SHOP, ZOO

VISIT = "from selenium import webdriver\n\ndriver = webdriver.Chrome()\n"

SHOP_PAGES = "/reviews /wishlist /cart /newsletter /support /about /login /?category=office"
ZOO_PAGES = """
/gate /caches /litter+/broom /timed /greeting /animals/7 /map?zoom=2 /rent+/leave /reader /peek
/listing /radio /keeper /plugin /footprint /chain /camera /pin /reminder /scales /diary /hook
/broom /tickets /leave
"""
TOMCAT_PAGES = """
servlets/servlet/RequestInfoExample servlets/servlet/RequestHeaderExample
servlets/servlet/CookieExample servlets/servlet/SessionExample jsp/dates/date.jsp jsp/snp/snoop.jsp
jsp/colors/colrs.jsp?color1=red&color2=blue jsp/checkbox/checkresult.jsp?fruit=apples
jsp/include/include.jsp jsp/simpletag/foo.jsp jsp/xml/xml.jsp jsp/jsp2/el/basic-arithmetic.jsp
jsp/jsp2/simpletag/book.jsp jsp/jsp2/tagfiles/products.jsp jsp/tagplugin/foreach.jsp
jsp/sessions/carts.jsp?itemId=0&submit=add jsp/index.html
"""


@dataclass
class Subject:
    name: str
    command: Sequence[object]
    fixtures: Sequence[Path]
    pages: Sequence[str]
    """A `+` joins the pages of one script."""
    flags: Sequence[str]

    def write_scripts(self, folder: Path) -> None:
        for fixture in self.fixtures:
            shutil.copy(fixture, folder)
        for pages in self.pages:
            name = "".join(letter if letter.isalnum() else "_" for letter in pages.split("?")[0])
            steps = [f'driver.get("http://localhost:8080{page}")\n' for page in pages.split("+")]
            (folder / f"visit{name}.py").write_text(VISIT + "".join(steps))


def scripts_of(folder: str, pattern: str = "*.py") -> list[Path]:
    return sorted((FIXTURES / folder / "scripts").glob(pattern))


# With new headers nearly each of Tomcat's servlets leaks through one cache of the JDK's.
STOCK_FLAGS = ["--no-vary-headers", "--rounds", "3000"]
SUBJECTS = [
    Subject(
        "shop",
        ["java", "-Xmx1g", *SHOP],
        scripts_of("shop"),
        SHOP_PAGES.split(),
        ["--rounds", "3000"],
    ),
    Subject(
        "zoo",
        ["java", "-Xmx1g", *ZOO],
        scripts_of("zoo", "signed.py") + scripts_of("zoo", "tickets.py"),
        ZOO_PAGES.split(),
        [],
    ),
    Subject(
        "tomcat",
        [FIXTURES / "stock/tomcat/start", "PORT", "HOME"],
        scripts_of("stock/tomcat"),
        [f"/examples/{page}" for page in TOMCAT_PAGES.split()],
        STOCK_FLAGS,
    ),
    Subject(
        "h2",
        [FIXTURES / "stock/h2/start", "PORT", "HOME"],
        scripts_of("stock/h2"),
        ["/", "/stylesheet.css"],
        STOCK_FLAGS,
    ),
]
