import pytest

from sounding.publish.links import locate
from tests.reports import Builder


@pytest.mark.parametrize(
    ("uri", "quote", "locator", "link"),
    [
        ("/a b/x#1.pdf", "Text.", "p. 4", ""),
        ("https://a.example/x.pdf", "Text.", "p. 2", "https://a.example/x.pdf#page=2"),
        (
            "https://a.example",
            "Maximum size of a field: 1 GB",
            "",
            "https://a.example#:~:text=Maximum%20size%20of%20a%20field%3A%201%20GB&text=1%20GB",
        ),
        ("https://a.example/p#top", "a-b, c", "", "https://a.example/p#:~:text=a%2Db%2C%20c"),
        (
            "https://a.example",
            "a b c d e f g h i j k",
            "",
            "https://a.example#:~:text=a%20b%20c%20d%20e,g%20h%20i%20j%20k",
        ),
        ("https://a.example", "Head\n\nlast", "", "https://a.example#:~:text=Head,last"),
        ("https://a.example", "7. Last", "", "https://a.example#:~:text=Last"),
        ("javascript:alert(1)", "Text.", "", ""),
        ("data://text/html,x", "Text.", "", ""),
        ("calculation:1", "Text.", "", ""),
    ],
)
def test_the_link_to_a_passage(uri, quote, locator, link):
    b = Builder()
    evidence = b.evidence[b.cite(uri, "Title", f"^{quote}^", locator)]
    assert locate(b.sources[evidence.source], evidence) == link
