"""The console in a browser tab, as a user finds their way in it."""

from playwright.sync_api import expect

KEYS = {
    "api_key": "admin-key-of-these-tests",
    "write_key": "write-key-of-these-tests",
    "read_key": "read-key-of-these-tests",
}


class Tab:
    def __init__(self, context, origin, view):
        self.origin, self.requests, self.faults = origin, [], []
        self.page = page = context.new_page()
        context.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("console", self._logged)
        page.goto(f"{origin}/#{view}")
        self.message = page.get_by_role("status")

    def _logged(self, entry):
        """The browser also logs each refusal by the API, which is no fault of the page."""
        if entry.type == "error" and "/v1/" not in entry.location["url"]:
            self.faults.append(entry.text)

    def field(self, label, inside=None):
        labelled = f'label:has(> span:text-is("{label}")) > :is(input, select)'
        return (inside or self.page).locator(labelled)

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def enter(self, key):
        self.type("API key", key)

    def button(self, name, inside=None):
        return (inside or self.page).get_by_role("button", name=name, exact=True)

    def section(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def rows(self, table):
        return self.page.get_by_role("table", name=table, exact=True).locator("tbody tr")

    def go(self, view):
        self.page.get_by_role("link", name=view, exact=True).click()
        expect(self.page.get_by_role("heading", name=view, exact=True)).to_be_focused()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def situation(self, side):
        labels = self.section(f"Situation {side}").locator("label")
        expect(labels.first).to_be_visible()
        chosen = {
            label.locator("span").text_content(): label.locator("select").input_value()
            for label in labels.all()
        }
        return {name: condition for name, condition in chosen.items() if condition}

    def shows_list(self, side, server, **question):
        """Wait for the list that the API gives for this side's situation, and return it."""
        question |= {"context": self.situation(side), "explain": True}
        items = server.http.post("/v1/recommendations", json=question).json()["items"]
        titles = [entry.get("title", entry["item"]) for entry in items]
        expect(self.section(f"List {side}").locator(".title")).to_have_text(titles)
        return items
