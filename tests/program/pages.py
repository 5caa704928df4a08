from html.parser import HTMLParser


class Page(HTMLParser):
    """The tags and the text of an HTML file that Weir wrote."""

    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.text = ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data
